"""An evaluation in words, figures and tables: as a page's content, or as a file of its own."""

from markupsafe import Markup

from scoring.evaluation import Evaluation
from scoring.report.blocks import Section
from scoring.report.html import as_document, as_fragment
from scoring.report.sections import explanations, model, overview, patients, rules

SECTIONS = (overview.section, model.section, rules.section, explanations.section, patients.section)


def sections(evaluation: Evaluation) -> list[Section]:
    return [section(evaluation) for section in SECTIONS]


def render(evaluation: Evaluation, title: str = "Analysis report", subtitle: str = "") -> str:
    """`report.html`: printable, with no script and nothing to fetch."""
    return as_document(title, subtitle, sections(evaluation))


def render_fragment(evaluation: Evaluation) -> Markup:
    """The same, for a page that links to `scoring/report.css`."""
    return as_fragment(sections(evaluation))
