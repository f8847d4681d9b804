"""How far new patients' values have moved from those that a release was made with."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from asthma_portal.arrays import IntArray
from cohorts.features import category_key
from scoring.drift.comparison import FeatureComparison

NOTABLE = 0.1


@dataclass(frozen=True)
class Shift:
    """`index` is the population stability index; `before` and `now` sum the values up in words."""

    label: str
    index: float
    before: str
    now: str


def notable_shifts(comparisons: Iterable[FeatureComparison]) -> list[Shift]:
    """The features whose index reaches NOTABLE, largest first. A clock is judged by its blanks."""
    shifts = []
    for each in comparisons:
        old, new = (np.add.reduceat(t, [0, 1]) if each.is_clock else t for t in each.tallies)
        if (index := stability_index(old, new)) >= NOTABLE:
            shifts.append(Shift(each.label, round(index, 2), *_summaries(each)))
    return sorted(shifts, key=lambda shift: -shift.index)


def stability_index(before: IntArray, now: IntArray) -> float:
    """The population stability index of two tallies, less what chance alone would give.

    Half a patient is added to each group, so that an empty one counts as rare.
    """
    used = (before + now) > 0
    old, new = ((tally[used] + 0.5) / (tally[used] + 0.5).sum() for tally in (before, now))
    chance = (used.sum() - 1) * (1 / before.sum() + 1 / now.sum())
    return max(0.0, float(((new - old) * np.log(new / old)).sum() - chance))


def rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _summaries(comparison: FeatureComparison) -> list[str]:
    old, new = comparison.old, comparison.new
    if comparison.is_number:
        return [_with_blanks(f"mean {rounded(each.mean())}", each) for each in (old, new)]
    before, now = (
        each.value_counts().groupby(category_key).sum() / len(each) for each in (old, new)
    )
    moved = now.sub(before, fill_value=0).abs().idxmax()
    return [
        _with_blanks(f"{shares.get(moved, 0):.0%} “{moved}”", each)
        for shares, each in ((before, old), (now, new))
    ]


def _with_blanks(summary: str, values: pd.Series) -> str:
    blank = values.isna().mean()
    if blank == 1:
        return "all blank"
    return f"{summary}; {blank:.0%} blank" if blank >= 0.005 else summary
