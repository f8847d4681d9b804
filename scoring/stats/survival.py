"""Outcomes among patients who were not all followed for the same time.

`days` is the day of a patient's outcome, or else the last day on which they were followed.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import betainc, gammaincinv

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from scoring.stats.auc import Z_95, Estimate
from scoring.stats.shares import wilson_interval


@dataclass(frozen=True, eq=False)
class KaplanMeier:
    """For each day from 0 to a horizon, the patients who were at risk and those with an outcome."""

    at_risk: IntArray
    events: IntArray

    @classmethod
    def of(cls, days: IntArray, outcome: BoolArray, horizon: int) -> Self:
        """No value of `days` may pass the horizon."""
        leaving = np.bincount(days, minlength=horizon + 1)
        return cls(leaving[::-1].cumsum()[::-1], np.bincount(days[outcome], minlength=horizon + 1))

    @property
    def survival(self) -> FloatArray:
        return np.cumprod(1 - self.events / np.maximum(self.at_risk, 1))

    def rate(self) -> Estimate | None:
        """The share with an outcome by the horizon; None if nobody was followed that far.

        The interval is Wilson's, for as many patients as would give Greenwood's variance.
        """
        if not self.at_risk[-1]:
            return None
        free = float(self.survival[-1])
        if free in (0, 1):
            return wilson_interval(1 - free, int(self.at_risk[-1]))
        greenwood = free**2 * np.sum(self.events / self.at_risk / (self.at_risk - self.events))
        return wilson_interval(1 - free, free * (1 - free) / float(greenwood))

    def case_weights(self) -> FloatArray:
        """By day, a case's weight: in proportion to 1 over the chance of being followed so long."""
        return np.r_[1, self.survival[:-1]] / np.maximum(self.at_risk, 1)


def weighted_auc(cases: FloatArray, weights: FloatArray, controls: FloatArray) -> Estimate:
    """The AUC of weighted cases against controls (Uno et al., JASA 2007), by their risks.

    `controls` must be in rising order. With equal weights, the interval is DeLong's.
    """
    weights = weights / weights.sum()
    below, up_to = (np.searchsorted(controls, cases, side) for side in ("left", "right"))
    of_cases = (below + up_to) / (2 * len(controls))
    auc = float(weights @ of_cases)
    passed = sum(np.bincount(at, weights / 2, len(controls) + 1) for at in (below, up_to))
    of_controls = 1 - np.cumsum(passed)[:-1]
    variance = np.sum((weights * (of_cases - auc)) ** 2) * len(cases) / (len(cases) - 1)
    margin = Z_95 * math.sqrt(variance + of_controls.var(ddof=1) / len(controls))
    return Estimate(auc, max(0.0, auc - margin), min(1.0, auc + margin))


def ratio_interval(observed: int, expected: float) -> Estimate:
    """A count over its expectation, with the exact 95% Poisson interval (Garwood, 1936)."""
    low = gammaincinv(observed, 0.025) if observed else 0
    high = gammaincinv(observed + 1, 0.975)
    return Estimate(observed / expected, float(low / expected), float(high / expected))


def count_p(observed: int, expected: float, spread: float) -> float:
    """The two-sided P of a count whose mean itself varies, by this share of `expected`.

    That is a negative binomial: a Poisson count with a gamma mean.
    """
    shape = spread**-2
    chance = shape / (shape + expected)
    at_least = betainc(observed, shape, 1 - chance) if observed else 1
    return float(min(1, 2 * betainc(shape, observed + 1, chance), 2 * at_least))
