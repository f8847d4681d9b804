"""The files that an analysis's page offers. None lists patients: only a release may do that."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils import timezone

from rules.explainer import Explainer
from scoring import report
from scoring.models import Analysis, Part
from scoring.report.card import Card
from scoring.worklist.files import rules_csv


@dataclass(frozen=True)
class Download:
    label: str
    content_type: str
    content: Callable[[Analysis], bytes]


def _subtitle(analysis: Analysis) -> str:
    day = timezone.localdate(analysis.created_at)
    parts = (analysis.program, analysis.cohort, analysis.settings_in_words)
    return " · ".join([*map(str, parts), f"{day:%B} {day.day}, {day.year}"])


def _report(analysis: Analysis) -> bytes:
    return report.render(analysis.evaluation(), str(analysis), _subtitle(analysis)).encode()


def _card(analysis: Analysis) -> bytes:
    card = Card(analysis.evaluation(), analysis.cohort.layout)
    return card.as_document(f"{analysis} · {_subtitle(analysis)}").encode()


def _rules(analysis: Analysis) -> bytes:
    """List the rules that the report counts, under the marks of the day that the analysis began."""
    rule_set = analysis.rule_set()
    return rules_csv(Explainer(rule_set, analysis.settings.marks_in_effect(rule_set.binning)))


def _summary(analysis: Analysis) -> bytes:
    return analysis.files()[Part.SUMMARY].read()


DOWNLOADS = {
    "report.html": Download("Printable report", "text/html; charset=utf-8", _report),
    "model_card.html": Download("Printable model card", "text/html; charset=utf-8", _card),
    "rules.csv": Download("Rules as of this analysis", "text/csv; charset=utf-8", _rules),
    "summary.json": Download("The report's numbers", "application/json", _summary),
}
