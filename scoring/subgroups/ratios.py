"""How many copies each training row gets, and the search for the best numbers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, IntArray

STEPS = (2, 4, 8, 16, 32, 64)
STARTS = (2, 8, 32)
TRIALS = 10
TRIALS_BY_OUTCOME = 16


@dataclass(frozen=True)
class Ratios:
    """A ratio for each target subgroup, smallest subgroup first. A row counts as its own copy."""

    with_outcome: tuple[int, ...]
    without_outcome: tuple[int, ...]

    @classmethod
    def even(cls, ratio: int, subgroups: int) -> Self:
        return cls((ratio,) * subgroups, (ratio,) * subgroups)

    @property
    def in_order(self) -> bool:
        """The paper's constraint, r1 >= r2 >= ... > 1, for each outcome."""
        sets = (self.with_outcome, self.without_outcome)
        return all(own[-1] > 1 and all(a >= b for a, b in pairwise(own)) for own in sets)

    def copies(self, members: Sequence[BoolArray], outcome: BoolArray) -> IntArray:
        """Count each row's copies: the largest ratio among its subgroups, or 1 if it is in none."""
        copies = np.ones(len(outcome), int)
        for own, poor, good in zip(members, self.with_outcome, self.without_outcome, strict=True):
            copies = np.maximum(copies, own * np.where(outcome, poor, good))
        return copies


def search_ratios(
    auc_with: Callable[[Ratios], float], subgroups: int, *, by_outcome: bool
) -> Ratios:
    """Start from even ratios, then climb a step at a time, within a fixed number of trials."""
    starts = (Ratios.even(ratio, subgroups) for ratio in STARTS)
    aucs = {ratios: auc_with(ratios) for ratios in starts}
    while True:
        best = max(aucs, key=aucs.__getitem__)
        untried = (each for each in _neighbors(best, by_outcome=by_outcome) if each not in aucs)
        ratios = next(untried, None)
        if ratios is None or len(aucs) >= most_trials(by_outcome=by_outcome):
            return best
        aucs[ratios] = auc_with(ratios)


def most_trials(*, by_outcome: bool) -> int:
    return TRIALS_BY_OUTCOME if by_outcome else TRIALS


def _neighbors(ratios: Ratios, *, by_outcome: bool) -> Iterator[Ratios]:
    """Yield the ratios that are one step away.

    All subgroups move together first. Then the smallest few go up, or the largest few down.
    """
    count = len(ratios.with_outcome)
    moves = [(range(count), -1), (range(count), 1)]
    for edge in range(1, count):
        moves += [(range(edge), 1), (range(edge, count), -1)]
    sides = [(1, 1), (1, 0), (0, 1)] if by_outcome else [(1, 1)]
    for places, step in moves:
        for poor, good in sides:
            moved = Ratios(
                _moved(ratios.with_outcome, places, step * poor),
                _moved(ratios.without_outcome, places, step * good),
            )
            if moved.in_order:
                yield moved


def _moved(ratios: tuple[int, ...], places: range, step: int) -> tuple[int, ...]:
    levels = (STEPS.index(ratio) + step * (place in places) for place, ratio in enumerate(ratios))
    return tuple(STEPS[min(max(level, 0), len(STEPS) - 1)] for level in levels)
