"""The explanations of a worklist's patients. To show one, go through `care.patients.reading`."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

from asthma_portal.caching import cached
from care.models import Entry, Worklist
from scoring.models import Analysis
from scoring.risk.model import RiskModel
from scoring.worklist.explanations import Explanations, explain, first_reasons

Found = TypeVar("Found")


def explain_ranks(worklist: Worklist, ranks: Iterable[int]) -> Explanations:
    """Explain the patients at these ranks, under the worklist's release."""
    return _at_ranks(explain, worklist, ranks)


def reasons_not_stored(
    worklist: Worklist, lines: Iterable[tuple[int | None, str]]
) -> dict[int, str]:
    """By rank, the first reasons that the flagged among these lines lack.

    A line is a rank and its stored reason. Only the top of a long list stores them.
    """
    ranks = [rank for rank, stored in lines if rank and rank <= worklist.flagged and not stored]
    if not ranks or worklist.is_packed or not worklist.has_details:
        return {}
    return dict(zip(ranks, _at_ranks(first_reasons, worklist, ranks), strict=True))


def complete_reasons(entries: Iterable[Entry]) -> None:
    """Give these entries of one worklist the first reasons that they lack. Nothing is saved."""
    if lacking := [each for each in entries if each.flagged_since and not each.first_reason]:
        found = reasons_not_stored(lacking[0].worklist, ((each.rank, "") for each in lacking))
        for each in lacking:
            each.first_reason = found.get(each.rank or 0, "")


def _at_ranks(find: Callable[..., Found], worklist: Worklist, ranks: Iterable[int]) -> Found:
    release, rows = worklist.release, [rank - 1 for rank in ranks]
    model = _model(release.analysis, release.analysis.created_at)
    return find(worklist.ranking(), model, release.explainer(), rows)


@cached(3)
def _model(analysis: Analysis, created_at: datetime) -> RiskModel:
    """An analysis's model, without a query for each page. The date tells reused keys apart."""
    return analysis.risk_model()
