"""A count with its denominator."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray
from scoring.stats.auc import Z_95, Estimate


@dataclass(frozen=True)
class Share:
    count: int
    of: int

    @classmethod
    def among(cls, values: BoolArray) -> Self:
        return cls(int(np.count_nonzero(values)), len(values))

    @property
    def rate(self) -> float | None:
        return self.count / self.of if self.of else None

    @property
    def interval(self) -> Estimate | None:
        return wilson_interval(self.count / self.of, self.of) if self.of else None


def wilson_interval(rate: float, rows: float) -> Estimate:
    """The 95% score interval (Wilson, JASA 1927). It holds for few rows and for rates near 0."""
    pull = Z_95**2 / rows
    middle = (rate + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * rate * (1 - rate) + pull**2 / 4) / (1 + pull)
    return Estimate(
        rate, max(0.0, round(middle - margin, 12)), min(1.0, round(middle + margin, 12))
    )
