"""Sections as HTML."""

from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scoring.report.blocks import Section

TEMPLATES = Environment(
    loader=PackageLoader("scoring.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def fill(template: str, **context: object) -> Markup:
    return Markup(TEMPLATES.get_template(template).render(context))


def as_fragment(sections: Sequence[Section]) -> Markup:
    return fill("sections.html", sections=sections)


def as_document(title: str, subtitle: str, sections: Sequence[Section]) -> str:
    styles = Markup(files("scoring").joinpath("static/scoring/report.css").read_text("utf-8"))
    body = as_fragment(sections)
    return str(fill("document.html", title=title, subtitle=subtitle, styles=styles, body=body))
