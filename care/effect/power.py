"""What effect a draw among this many patients could detect, and in how long."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from asthma_portal.arrays import FloatArray
from scoring.stats.auc import Z_95

ENOUGH_POWER = 0.8
MOST_YEARS = 10
TAKEN_WHILE_WAITING = 0.05
LOST_A_YEAR = 0.1
YEARS_TO_ENROLL = np.array([1, 2]) / 12
"""For those offered first, and for those who are taken while they wait."""
HIGHEST_RISK = 0.9
STEPS = 48
USUAL_OVERLAP = 0.83
"""The mean share of their calendar year that comes after a patient could have enrolled."""


@dataclass(frozen=True, eq=False)
class Forecast:
    """A draw among patients with these risks, each followed for a year from their own draw.

    `places` are free for them, `share` are offered first, and `uptake` of those would accept.
    `newly_flagged` is how many join each year, as a share of those at the start.

    Visits are taken to be geometric (negative binomial with dispersion 1), so a risk p of any
    visit means p / (1 - p) visits a year. Care managers take waiting patients in proportion to
    their true rate of visits. A `reduction` is the share of an enrolled patient's visits avoided.
    """

    risk: FloatArray
    places: float
    share: float
    uptake: float
    newly_flagged: float

    @property
    def enrolled_if_offered(self) -> float:
        return min(self.uptake, self.places / (self.share * len(self.risk)))

    @property
    def enrolled_if_waiting(self) -> float:
        """Places that those offered first leave empty go to those who wait."""
        spare = (self.places / len(self.risk) - self.share * self.uptake) / (1 - self.share)
        return min(max(spare, TAKEN_WHILE_WAITING), self.enrolled_if_offered)

    @property
    def has_room_for_all(self) -> bool:
        return self.places >= self.uptake * len(self.risk)

    def patients(self, years: float) -> int:
        return round(len(self.risk) * (1 + self.newly_flagged * years))

    def power(self, reduction: float, years: float) -> float:
        """The chance that the 95% interval shows fewer visits, `years` after the start."""
        followed, squared, enrolled = self._follow_up(years)
        mean, mean_square = self._moments
        first, waiting = reduction * self._visits_reached * enrolled / followed
        variance = sum(
            ((1 - cut) * mean * followed + (1 - cut) ** 2 * mean_square * squared) / share
            for cut, share in ((first, self.share), (waiting, 1 - self.share))
        )
        return float(ndtr((first - waiting) * mean * followed / math.sqrt(variance) - Z_95))

    def smallest_reduction(self, years: float) -> float | None:
        """The least that has enough power. None if preventing every visit would not."""
        if self.power(1, years) < ENOUGH_POWER:
            return None
        return float(brentq(lambda cut: self.power(cut, years) - ENOUGH_POWER, 0, 1))

    def years_needed(self, reduction: float) -> int | None:
        """The fewest whole years with enough power. None if it takes over `MOST_YEARS`."""
        spans = range(1, MOST_YEARS + 1)
        return next((each for each in spans if self.power(reduction, each) >= ENOUGH_POWER), None)

    @cached_property
    def _moments(self) -> tuple[float, float]:
        """The mean of the expected visits a year, and of their square."""
        risk = np.clip(self.risk, 1e-6, HIGHEST_RISK)
        rate = risk / (1 - risk)
        return float(rate.mean()), float((rate**2).mean())

    @property
    def _visits_reached(self) -> FloatArray:
        """The share of each group's visits that are those of patients who enroll."""
        mean, mean_square = self._moments
        taken = min(TAKEN_WHILE_WAITING, self.enrolled_if_waiting)
        theirs = min(taken * 2 * mean_square / mean**2, 0.5)
        enrolled = np.array([self.enrolled_if_offered, self.enrolled_if_waiting])
        return theirs + (1 - theirs) * (enrolled - taken) / (1 - taken)

    def _follow_up(self, years: float) -> tuple[float, float, FloatArray]:
        """Summed over patients: years followed, their squares, and each group's past enrolling."""
        step = min(years, 1) / STEPS
        since_draw = (np.arange(STEPS) + 0.5) * step
        drawn = len(self.risk) * (1 + self.newly_flagged * (years - since_draw))
        present = drawn * (1 - LOST_A_YEAR) ** since_draw * step
        enrolled = (since_draw > YEARS_TO_ENROLL[:, None]) @ present
        return float(present.sum()), float(2 * since_draw @ present), enrolled


@dataclass(frozen=True, eq=False)
class YearlyForecast(Forecast):
    """A draw that learns only who had any visit in a calendar year, and so counts whole years.

    `lead` is the years until the first of them ends.
    """

    lead: float

    def patients(self, years: float) -> int:
        """Those flagged in the second half of the last year are not drawn."""
        return super().patients(self.lead + years - 1.5)

    def power(self, reduction: float, years: float) -> float:
        risk, patients = np.clip(self.risk, 1e-6, HIGHEST_RISK), self.patients(years)
        at_the_start = min(1, self.lead - YEARS_TO_ENROLL[0])
        overlap = USUAL_OVERLAP + (at_the_start - USUAL_OVERLAP) * len(risk) / patients
        rate = risk / (1 - risk) * (1 - reduction * overlap)
        first, waiting = risk - self._visits_reached[:, None] * (risk - rate / (1 + rate))
        variance = sum(
            np.mean(chance * (1 - chance)) / (share * patients * (1 - LOST_A_YEAR))
            for chance, share in ((first, self.share), (waiting, 1 - self.share))
        )
        return float(ndtr(np.mean(waiting - first) / math.sqrt(variance) - Z_95))
