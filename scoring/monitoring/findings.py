"""All that is known of each followed list, and how it is worked out as records arrive."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.days import day_of
from asthma_portal.formats import Format
from cohorts.outcome_history import NEVER, Definition, FollowUp, OutcomeHistory, places_of
from cohorts.patient_table import UNKNOWN, PatientTable
from scoring.monitoring.lists import FollowedList
from scoring.monitoring.looks import MONTHS, OWN_OUTCOME, Look, PatientsAtRisk
from scoring.monitoring.seasons import YEAR, Seasons, months_after, yearly_hazard
from scoring.stats.shares import Share
from scoring.worklist.ranking import Ranking

EVERYONE, FLAGGED, ENROLLED = "Everyone on the list", "Flagged", "Since enrolling"
SETTLES_IN = timedelta(92)
"""Late records may change a look for this long after its horizon. Then it is left as it is."""
LEAST_KNOWN = 0.1


@dataclass(frozen=True)
class Reach:
    """A group's flagged patients, and those of them who have been reached and enrolled."""

    flagged: Share
    reached: Share
    enrolled: Share


@dataclass(frozen=True)
class DailyVisits:
    """For each day after a list's date: the patients followed, their ED visits and their stays."""

    patients: list[int]
    ed_visits: list[int]
    stays: list[int]


@dataclass(frozen=True)
class ListFindings:
    """`looks` is by months. `daily` runs until the next list takes over.

    `seen_until` is the end of the data that they were last worked out from.
    """

    worklist: int
    dated: date
    release: int
    analysis: int
    reach: dict[str, Reach] = field(default_factory=dict)
    looks: dict[int, Look] = field(default_factory=dict)
    daily: dict[str, DailyVisits] = field(default_factory=dict)
    seen_until: date = date.min

    def __str__(self) -> str:
        return f"{day_of(self.dated)}, release {self.release}"

    def has_a_new_look(self, until: date | None) -> bool:
        ends = (months_after(self.dated, months) for months in MONTHS)
        return any(self.seen_until < end <= (until or date.min) for end in ends)

    def is_settled(self, months: int) -> bool:
        return self.seen_until >= months_after(self.dated, months) + SETTLES_IN


@dataclass(frozen=True)
class MonitoringFindings:
    """`lists` are in order of date. `until` is the last day of dated outcomes."""

    definition: Definition = ""
    until: date | None = None
    lists: tuple[ListFindings, ...] = ()

    def of_analysis(self, analysis: int) -> "MonitoringFindings":
        return replace(self, lists=tuple(each for each in self.lists if each.analysis == analysis))

    def latest_looks(self) -> list[tuple[ListFindings, Look]]:
        """For each horizon, shortest first, the newest list that has got that far."""
        latest = {months: (own, look) for own in self.lists for months, look in own.looks.items()}
        return [latest[months] for months in (*MONTHS, OWN_OUTCOME) if months in latest]


FINDINGS = Format("monitoring findings", MonitoringFindings)


@dataclass(frozen=True, eq=False)
class Outreach:
    """The IDs of those who have been reached, and the day on which each first enrolled."""

    reached: list[str]
    enrolled: dict[str, date]


@dataclass(frozen=True, eq=False)
class Follower:
    """Brings one list's findings up to date."""

    found: ListFindings
    listed: FollowedList
    outreach: Outreach

    def through(self, history: OutcomeHistory, next_list: date | None = None) -> ListFindings:
        """Follow it through dated outcomes. A look needs data up to its horizon."""
        found, dated = replace(self.found, reach=self._reach()), self.found.dated
        if history.until is None or history.until <= dated:
            return found
        followed, looks = history.follow(self.listed.ids, dated), dict(found.looks)
        # As in the model's own outcome, someone who dies without a visit has had none.
        days = np.where(followed.died & (followed.days > 0), followed.possible, followed.days)
        first = followed.first_visit()
        seasons, hazard = Seasons.before(dated, history), yearly_hazard(self.listed.risk)
        share = seasons.hazard_share(self.listed.risk)
        for months in MONTHS:
            end = months_after(dated, months)
            if end > history.until or (months in looks and found.is_settled(months)):
                continue
            horizon = (end - dated).days
            until = np.minimum(np.minimum(first, days), horizon)
            if np.mean(np.minimum(days, horizon) == horizon) >= LEAST_KNOWN:
                visited = first == until
                course = PatientsAtRisk(
                    self.listed, horizon, until, visited, lambda at: hazard * share[at]
                )
                looks[months] = course.look(months, self._enrolled_on, seasons.error(horizon))
            else:
                looks.pop(months, None)
        span = (min(next_list or date.max, history.until) - dated).days
        daily = self._daily(followed, min(span, YEAR))
        return replace(found, looks=looks, daily=daily, seen_until=history.until)

    def against(self, outcome: IntArray) -> ListFindings:
        """Set it against a table's outcomes, by rank, unless earlier data knew more of them.

        They have no dates, so whoever enrolled within the year counts as enrolled all through.
        """
        outcome, earlier = outcome[self.listed.rank - 1], self.found.looks.get(OWN_OUTCOME)
        known = (outcome != UNKNOWN).astype(int)
        if known.sum() < (earlier.everyone.known if earlier else 1):
            return self.found
        course = PatientsAtRisk(
            self.listed, 1, known, outcome == 1, lambda at: self.listed.risk * at
        )
        look = course.look(OWN_OUTCOME, np.where(self._enrolled_on < YEAR, 0, NEVER), 0.0)
        looks = self.found.looks | {OWN_OUTCOME: look}
        return replace(self.found, reach=self._reach(), looks=looks)

    def _reach(self) -> dict[str, Reach]:
        reached = places_of(self.listed.ids, self.outreach.reached) >= 0
        enrolled = self._enrolled_on < NEVER
        groups = {EVERYONE: np.arange(len(reached))} | self.listed.subgroups

        def of(rows: IntArray) -> Reach:
            flagged = rows[self.listed.flagged[rows]]
            shares = Share.among(reached[flagged]), Share.among(enrolled[flagged])
            return Reach(Share(len(flagged), len(rows)), *shares)

        return {name: of(rows) for name, rows in groups.items()}

    def _daily(self, followed: FollowUp, span: int) -> dict[str, DailyVisits]:
        last = np.minimum(followed.days, span)

        def after(start: IntArray) -> DailyVisits:
            def per_day(days: IntArray) -> IntArray:
                return np.bincount(days, minlength=span + 1)

            def visits(kind: BoolArray) -> list[int]:
                return list(per_day(followed.visit_day[counts & kind])[1:].tolist())

            day, stay = followed.visit_day, followed.visit_is_stay
            counts = (day > start[followed.visit_patient]) & (day <= span)
            patients = (per_day(np.clip(start, 0, last)) - per_day(last)).cumsum()[:-1]
            return DailyVisits(patients.tolist(), visits(~stay), visits(stay))

        return {
            EVERYONE: after(np.zeros(len(last), int)),
            FLAGGED: after(np.where(self.listed.flagged, 0, NEVER)),
            ENROLLED: after(self._enrolled_on),
        }

    @cached_property
    def _enrolled_on(self) -> IntArray:
        dates = self.outreach.enrolled
        days = np.array([*((day - self.found.dated).days for day in dates.values()), NEVER])
        return np.asarray(days[places_of(self.listed.ids, list(dates))])


def outcomes_in(later: PatientTable, ranking: Ranking) -> IntArray:
    """By rank, the outcome that a later table has for the row that was scored, or UNKNOWN.

    Without periods, only a patient's last row can be the one that was scored.
    """
    known = keyed(later).drop_duplicates(["id", "period"], keep="last")
    outcome = keyed(ranking.table)[["id", "period"]].merge(known, how="left")["outcome"]
    return outcome.fillna(UNKNOWN).to_numpy(int)


def keyed(table: PatientTable) -> pd.DataFrame:
    """Each row's ID, the label of its period, and its outcome."""
    labels = np.array([period.label for period in table.layout.periods] or [""])
    return table.keys[["id", "outcome"]].assign(period=labels[table.period])
