"""Which of the test rows the allowed rules reach, and how many rules reach each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from rules.explainer import Explainer
from rules.matching import Matches
from scoring.evaluation.groupings import ADULT
from scoring.stats.shares import Share

MOST_BARS = 13
ROUND_NUMBERS = [step * 10**power for power in range(9) for step in (1, 2, 5)]


@dataclass(frozen=True)
class CoverageCounts:
    """Of so many rows, those that a rule *fits* (the paper's measure) and that one *explains*."""

    rows: int
    fitted: int
    fitted_by_actionable: int
    explained: int
    explained_by_actionable: int


@dataclass(frozen=True)
class HistogramBar:
    least: int
    most: int
    rows: int


@dataclass(frozen=True)
class Distribution:
    """A count per true positive. As in the paper, mean and SD are of those whom a rule fits."""

    mean: float | None
    sd: float | None
    bars: tuple[HistogramBar, ...]
    largest: int

    @classmethod
    def of(cls, counts: IntArray, fitted: BoolArray) -> Self:
        own, largest = counts[fitted], int(counts.max(initial=0))
        starts = _bar_starts(largest)
        rows = np.histogram(counts, starts)[0].tolist()
        return cls(
            mean=float(own.mean()) if len(own) else None,
            sd=float(own.std(ddof=1)) if len(own) > 1 else None,
            bars=tuple(
                HistogramBar(starts[at], starts[at + 1] - 1, each) for at, each in enumerate(rows)
            ),
            largest=largest,
        )


@dataclass(frozen=True)
class Coverage:
    """Whom the allowed rules fit and explain, by group.

    `adults` and `children` are true positives; they are None without an age column.
    """

    flagged: CoverageCounts
    true_positives: CoverageCounts
    adults: CoverageCounts | None
    children: CoverageCounts | None
    with_outcome: CoverageCounts
    rules: Distribution
    actionable_rules: Distribution
    actionable_items: Distribution

    @property
    def flagged_explained(self) -> Share:
        return Share(self.flagged.explained, self.flagged.rows)


def coverage(
    explainer: Explainer,
    matches: Matches,
    flagged: int,
    outcome: BoolArray,
    years: FloatArray | None,
) -> tuple[Coverage, BoolArray]:
    """Measure coverage, and say which flagged rows are explained. Rows are in order of rank."""
    is_flagged = np.arange(len(outcome)) < flagged
    true_positive = is_flagged & outcome
    tallies = np.zeros((len(outcome), 4), int)
    for row in np.flatnonzero(is_flagged | outcome).tolist():
        tallies[row] = _tally(explainer, matches, row)

    def reach(rows: BoolArray) -> CoverageCounts:
        return CoverageCounts(int(rows.sum()), *np.count_nonzero(tallies[rows], axis=0).tolist())

    rules, actionable = tallies[true_positive, :2].T
    items = _actionable_items(explainer, matches, np.flatnonzero(true_positive).tolist())
    found = Coverage(
        reach(is_flagged),
        reach(true_positive),
        None if years is None else reach(true_positive & (years >= ADULT)),
        None if years is None else reach(true_positive & (years < ADULT)),
        reach(outcome),
        *(Distribution.of(counts, rules > 0) for counts in (rules, actionable, items)),
    )
    return found, is_flagged & (tallies[:, 2] > 0)


def _tally(explainer: Explainer, matches: Matches, row: int) -> list[int]:
    """How many rules do each thing that `CoverageCounts` counts."""
    fitting = matches.fitting(row)
    return [
        own.intersection_cardinality(usable)
        for own in (fitting, matches.among_explaining(row, fitting))
        for usable in (explainer.allowed, explainer.actionable)
    ]


def _actionable_items(explainer: Explainer, matches: Matches, rows: Sequence[int]) -> IntArray:
    """For each row, the distinct items with an intervention among all its allowed rules."""
    holders = [
        rules & explainer.allowed
        for rules, interventions in zip(
            explainer.rule_set.with_item, explainer.resolution.interventions, strict=True
        )
        if interventions
    ]
    fitting = map(matches.fitting, rows)
    return np.array([sum(map(own.intersect, holders)) for own in fitting], int)


def _bar_starts(largest: int) -> list[int]:
    """Choose a histogram's bars: one for zero, then even ones or, for a long tail, growing ones."""
    for width in (1, 2, 5):
        if largest <= width * (MOST_BARS - 1):
            return [0, *range(1, largest + width + 1, width)]
    return [0, *ROUND_NUMBERS[: int(np.searchsorted(ROUND_NUMBERS, largest, side="right")) + 1]]
