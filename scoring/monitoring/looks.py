"""One list's risks against its outcomes at one horizon, overall and by group."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from scoring.monitoring.lists import FollowedList
from scoring.stats.auc import Estimate
from scoring.stats.survival import KaplanMeier, ratio_interval, weighted_auc
from scoring.subgroups.standings import LEAST_EVENTS

MONTHS = (1, 3, 6, 12)
OWN_OUTCOME = 0
"""In place of months, for the outcome column of a table, which has no dates."""


@dataclass(frozen=True)
class GroupFigures:
    """`observed` of the `patients` had a visit while they were followed, against `expected`.

    `known` had one or were followed to the end. The rates allow for the others.
    `expected_auc` is what these patients' risks would give, were they right.
    """

    patients: int
    known: int
    observed: int
    expected: float
    rate: Estimate | None = None
    flagged_rate: Estimate | None = None
    auc: Estimate | None = None
    expected_auc: float | None = None

    @property
    def ratio(self) -> Estimate | None:
        return ratio_interval(self.observed, self.expected) if self.expected > 0 else None


@dataclass(frozen=True)
class Look:
    """All but `everyone` and `enrolled` count a patient only until the day they enroll.

    `season_error` is the relative error of what is expected, or None if the seasons are unknown.
    """

    months: int
    season_error: float | None
    everyone: GroupFigures
    not_enrolled: GroupFigures
    enrolled: GroupFigures
    bands: dict[str, GroupFigures]
    subgroups: dict[str, GroupFigures]


@dataclass(frozen=True, eq=False)
class PatientsAtRisk:
    """A list's patients, each up to their first visit, the end of follow-up or the horizon.

    `expecting` gives the visits to expect of each patient in so many days.
    """

    listed: FollowedList
    horizon: int
    days: IntArray
    visited: BoolArray
    expecting: Callable[[IntArray], FloatArray]

    @cached_property
    def expected(self) -> FloatArray:
        return self.expecting(self.days)

    def look(self, months: int, enrolled_on: IntArray, season_error: float | None) -> Look:
        """`enrolled_on` is the day of each enrollment. A visit on that day came before it."""
        days = np.clip(enrolled_on, 0, self.days)
        visited = self.visited & (days == self.days)
        before = PatientsAtRisk(self.listed, self.horizon, days, visited, self.expecting)
        after, all_rows = days < self.days, np.arange(len(days))
        everyone = self.figures(all_rows)
        return Look(
            months=months,
            season_error=season_error,
            everyone=everyone,
            not_enrolled=before.figures(all_rows) if after.any() else everyone,
            enrolled=GroupFigures(
                patients=int(after.sum()),
                known=int((self.visited | (self.days == self.horizon))[after].sum()),
                observed=int(self.visited[after].sum()),
                expected=float((self.expected - before.expected)[after].sum()),
            ),
            bands={name: before.figures(at, False) for name, at in self.listed.bands.items()},
            subgroups={name: before.figures(at) for name, at in self.listed.subgroups.items()},
        )

    def figures(self, rows: IntArray, ranked: bool = True) -> GroupFigures:
        """Of these rows, in order. Only those that are `ranked` among themselves get an AUC."""
        days, visited, expected = self.days[rows], self.visited[rows], self.expected[rows]
        curve, free = KaplanMeier.of(days, visited, self.horizon), ~visited & (days == self.horizon)
        cases, controls = int(visited.sum()), int(free.sum())
        flagged_rate = auc = expected_auc = None
        if ranked:
            top = np.flatnonzero(self.listed.flagged[rows])
            flagged_rate = KaplanMeier.of(days[top], visited[top], self.horizon).rate()
        if ranked and min(cases, controls) >= LEAST_EVENTS and expected.any():
            risk = self.listed.risk[rows]
            auc = weighted_auc(risk[visited], curve.case_weights()[days[visited]], risk[free])
            expected_auc = _expected_auc(risk, expected, free)
        counts = int(curve.at_risk[1]), cases + controls, cases, float(expected.sum())
        return GroupFigures(*counts, curve.rate(), flagged_rate, auc, expected_auc)


def _expected_auc(risk: FloatArray, expected: FloatArray, free: BoolArray) -> float:
    """The AUC with each patient as a case by their expected visits. `risk` is in rising order."""
    starts = np.flatnonzero(np.r_[True, risk[1:] != risk[:-1]])
    controls, cases = np.add.reduceat(free, starts, dtype=float), np.add.reduceat(expected, starts)
    return float(cases @ (controls.cumsum() - controls / 2) / cases.sum() / controls.sum())
