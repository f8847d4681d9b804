"""How many patients satisfy some conditions now, and how such patients fared at this site."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from curation.live_patients import LivePatients
from rules.items import Counts, Item
from rules.knowledge import Check
from rules.knowledge.conditions import checks_met, meeting, why_never_met


class FitCounts(NamedTuple):
    """`past` and `base` are of the rows of the analysis's cohort whose outcome is known."""

    patients: int
    flagged: int
    past: Counts
    base: Counts
    why_never: str

    @property
    def unflagged(self) -> int:
        return self.patients - self.flagged


def fit_counts(conditions: Sequence[Item], live: LivePatients) -> FitCounts:
    now, cohort = meeting(conditions, live.ranking.table), live.analysis.cohort.table()
    known, outcome = cohort.labelled, cohort.outcome
    past = meeting(conditions, cohort) & known
    return FitCounts(
        patients=int(now.sum()),
        flagged=int(now[: live.ranking.flagged].sum()),
        past=Counts(int(outcome[past].sum()), int(past.sum())),
        base=Counts(int(outcome.sum()), int(known.sum())),
        why_never=why_never_met(conditions, live.ranking.table),
    )


def listed_by_urgent(checks: Iterable[Check], live: LivePatients) -> int:
    """How many patients are on the list only because they meet an urgent check."""
    ranking = live.ranking
    met = checks_met([check for check in checks if check.urgent], ranking.table)
    return int(met[:, ranking.flagged : len(ranking) - ranking.excluded].any(axis=0).sum())
