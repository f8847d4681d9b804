"""An evaluation in words, figures and tables: as a page's content, or as a file of its own."""

from scoring.evaluation import Evaluation
from scoring.report.blocks import Section
from scoring.report.html import as_document
from scoring.report.sections import (
    explanations,
    model,
    overview,
    patients,
    protected,
    rules,
    sources,
    subgroups,
)

SECTIONS = (overview, model, sources, subgroups, protected, rules, explanations, patients)


def sections(evaluation: Evaluation) -> list[Section]:
    return list(filter(None, (module.section(evaluation) for module in SECTIONS)))


def render(evaluation: Evaluation, title: str = "Analysis report", subtitle: str = "") -> str:
    """`report.html`: printable, with no script and nothing to fetch."""
    return as_document(title, subtitle, sections(evaluation))
