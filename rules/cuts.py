"""Where a number feature is cut into ranges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from itertools import count
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.bounds import Bound
from rules.items import Scale
from rules.mdlp import mdlp_splits

MAX_CUTS = 4
MOSTLY_ZERO = 0.5
TAIL_SHARE = 1 / 3
TAIL_OUTCOMES = 10
TAIL_LIFT = 1.25
TAIL_Z = 3


@dataclass(frozen=True, eq=False)
class ValueTally:
    """A feature's distinct values, ascending, with the counts of each. Blanks are left out."""

    values: FloatArray
    with_outcome: IntArray
    matched: IntArray

    @classmethod
    def of(cls, numbers: FloatArray, outcome: BoolArray) -> Self:
        known = np.isfinite(numbers)
        values, matched = np.unique(numbers[known], return_counts=True)
        places = np.searchsorted(values, numbers[known & outcome])
        return cls(values, np.bincount(places, minlength=len(values)), matched)

    @property
    def scale(self) -> Scale:
        whole = bool((self.values % 1 == 0).all())
        return Scale(float(self.values[0]), float(self.values[-1]), whole)

    def quantile(self, share: float) -> float:
        rows = np.cumsum(self.matched)
        return float(self.values[np.searchsorted(rows, share * rows[-1])])

    def between(self, cuts: list[float]) -> tuple[IntArray, IntArray]:
        """`with_outcome` and `matched` for each range that the cuts make."""
        ranges = np.searchsorted(cuts, self.values)
        with_outcome, matched = (
            np.bincount(ranges, counts, len(cuts) + 1).astype(int)
            for counts in (self.with_outcome, self.matched)
        )
        return with_outcome, matched

    def short_of(self, bounds: Sequence[Bound], cuts: list[float]) -> list[float]:
        """The cuts, with each that lies beyond a bound moved back to it."""
        for bound in bounds:
            limit = float(bound.limit)
            below = self.values[self.values < limit].tolist()[-1:]
            nearest = [limit] if bound.settles(limit) else below
            cuts = [moved for cut in cuts for moved in ([cut] if bound.settles(cut) else nearest)]
        return self.inside([cut for cut in cuts if all(each.settles(cut) for each in bounds)])

    def inside(self, cuts: list[float]) -> list[float]:
        """The cuts that part values, sorted; of cuts that part the same ones, the lowest."""
        splits = np.searchsorted(self.values, sorted(cuts), side="right")
        first = dict(zip(splits[::-1].tolist(), sorted(cuts, reverse=True), strict=True))
        return sorted(cut for split, cut in first.items() if 0 < split < len(self.values))


def mdlp_cuts(tally: ValueTally) -> list[float]:
    """MDLP's cuts, each at the shortest decimal that parts the same values."""
    splits = mdlp_splits(tally.with_outcome, tally.matched)
    return [_shortest_decimal(*tally.values[split - 1 : split + 1].tolist()) for split in splits]


def readable_cuts(tally: ValueTally) -> list[float]:
    """A few round cuts: MDLP's where it finds any, else none against any, else the quartiles.

    MDLP is sparing, and "1 or more" says too little of a patient with five. So a risky range is cut
    again if its rate still climbs steeply toward one end.
    """
    cuts = mdlp_cuts(tally) or _plain_cuts(tally)
    while len(cuts) < MAX_CUTS and (tails := dict(_tails(tally, cuts))):
        cuts = sorted([*cuts, tails[max(tails)]])
    return _thinned(tally.inside([_rounded(cut, tally) for cut in cuts]) or cuts)


def _tails(tally: ValueTally, cuts: list[float]) -> Iterator[tuple[float, float]]:
    """A z score and a cut for each third, at an end of a risky range, with a far higher rate."""
    overall = tally.with_outcome.sum() / tally.matched.sum()
    starts = np.searchsorted(tally.values, cuts, side="right")
    for places in np.split(np.arange(len(tally.values)), starts):
        for inward in (places, places[::-1]):
            events, rows = tally.with_outcome[inward].cumsum(), tally.matched[inward].cumsum()
            rate = events[-1] / rows[-1]
            last = int(np.searchsorted(rows, TAIL_SHARE * rows[-1], side="right")) - 1
            steep = events[last] >= max(TAIL_OUTCOMES, TAIL_LIFT * rate * rows[last])
            if rate < overall or last < 0 or not steep:
                continue
            variance = rate * (1 - rate) * rows[last] * (1 - rows[last] / rows[-1])
            if (z := (events[last] - rate * rows[last]) / math.sqrt(variance)) > TAIL_Z:
                yield z, _shortest_decimal(*sorted(tally.values[inward[last : last + 2]].tolist()))


def _plain_cuts(tally: ValueTally) -> list[float]:
    if tally.values[0] == 0 and tally.matched[0] >= MOSTLY_ZERO * tally.matched.sum():
        return [0.0]
    quartiles = tally.inside([tally.quantile(share) for share in (0.25, 0.5, 0.75)])
    return quartiles or [float(tally.values[-2])]


def _shortest_decimal(low: float, high: float) -> float:
    """The number in [low, high) with the fewest decimal places."""
    exact = Decimal(repr(low))
    steps = (Decimal(10) ** -places for places in count())
    ceilings = (float((exact / step).to_integral(ROUND_CEILING) * step) for step in steps)
    return next(cut for cut in ceilings if cut < high)


def _rounded(cut: float, tally: ValueTally) -> float:
    """Round a cut to a power of ten, at most a tenth of the span of the middle 80% of rows."""
    spread = tally.quantile(0.9) - tally.quantile(0.1)
    if not spread or not cut or math.isinf(spread):
        return cut
    places = 1 - math.floor(math.log10(min(spread, abs(cut))))
    if tally.scale.whole and places < 0:
        return round(cut + 1, places) - 1  # So that it reads "500 or more", not "501 or more".
    return cut if tally.scale.whole else round(cut, places)


def _thinned(cuts: list[float]) -> list[float]:
    """Keep at most MAX_CUTS, evenly spaced. The outermost stay: they mark the highest risks."""
    kept = np.linspace(0, len(cuts) - 1, min(len(cuts), MAX_CUTS)).round().astype(int)
    return [cuts[place] for place in kept]
