"""How much of a 12-month risk falls in the first days after a date, by the site's earlier years."""

from dataclasses import dataclass
from datetime import date
from typing import Self

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.outcome_history import OutcomeHistory

YEAR = 365
YEARS_BACK = 4
LEAST_VISITS = 100
STEPS = np.linspace(0, 1, 51)
RISKS_SAMPLED = 2_000


def months_after(day: date, months: int) -> date:
    return (pd.Timestamp(day) + pd.DateOffset(months=months)).date()


def yearly_hazard(risk: FloatArray) -> FloatArray:
    return -np.log1p(-np.minimum(risk, 0.999))


@dataclass(frozen=True, eq=False)
class Seasons:
    """By day from 0, the share of a year's first visits that had come. `visits` is their number.

    With too few to go by, `visits` is 0 and the hazard is taken to be even through the year.
    """

    share: FloatArray
    visits: int

    @classmethod
    def before(cls, day: date, history: OutcomeHistory) -> Self:
        """From the years that began on this day of the year, of those watched all through one."""
        counts = np.zeros(YEAR + 2)
        for back in range(1, YEARS_BACK + 1) if history.definition != "listed" else ():
            year = history.follow_places(history.with_visits, months_after(day, -12 * back))
            first = year.first_visit()[(year.days >= YEAR) | year.died]
            counts += np.bincount(first[first <= YEAR], minlength=len(counts))
        if (visits := int(counts.sum())) < LEAST_VISITS:
            return cls(np.minimum(np.arange(len(counts)) / YEAR, 1), 0)
        return cls(counts.cumsum() / visits, visits)

    def hazard_share(self, risk: FloatArray) -> FloatArray:
        """By day, the share of the yearly hazard that gives these patients `share` of their visits.

        `risk` is in order, so that every so many stand for all.
        """
        if not self.visits:
            return self.share
        step = len(risk) // RISKS_SAMPLED + 1
        expected = -np.expm1(-np.outer(STEPS, yearly_hazard(risk[step // 2 :: step]))).sum(axis=1)
        return np.asarray(np.interp(self.share * expected[-1], expected, STEPS))

    def error(self, days: int) -> float | None:
        """The relative standard error of the share by this day; None if it is not known."""
        if days >= YEAR:
            return 0.0
        came = self.share[days] * self.visits
        return float(np.sqrt((1 - self.share[days]) / came)) if came else None
