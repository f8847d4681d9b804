"""Simulated years of a program, with seasons, leavers, and nurses who enroll the sickest."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa

from cohorts.outcome_history import ED, SPANS, WATCHED, OutcomeHistory
from scoring.monitoring.findings import Follower, ListFindings, MonitoringFindings, Outreach
from scoring.monitoring.lists import FollowedList, ListFacts
from scoring.monitoring.seasons import YEAR, months_after

START = date(2020, 1, 1)
YEARS_BEFORE = 3
SHARES = {
    "Sex": (0.55, 0.45),
    "Race": (0.6, 0.2, 0.1, 0.06, 0.04),
    "Ethnicity": (0.85, 0.15),
    "Insurance": (0.45, 0.3, 0.2, 0.05),
    "Age": (0.1, 0.25, 0.5, 0.15),
}
SUBGROUP = "Race 1"
FRAILTY_SHAPE = 2.0
PREVENTED = 0.3
LEAVING_A_YEAR = 0.15


@dataclass(frozen=True)
class Change:
    """In the second year, visits are multiplied, or a share is dealt out whatever the risks."""

    everyone: float = 1
    subgroup: float = 1
    shuffled: float = 0


class SimulatedProgram:
    """Two years of monthly lists, after three of records. The risks are right until the change.

    Each patient has a frailty that the model cannot see. Visits peak in winter, and children's in
    September too. Each year, and each quarter, is better or worse than usual by chance.
    """

    def __init__(self, patients: int, seed: int, change: Change) -> None:
        rng = np.random.default_rng(seed)
        self.ids = pa.array(np.arange(patients).astype(str))
        rate = np.sort(np.minimum(rng.lognormal(-3.9, 1.4, patients), 2))
        frailty = rng.gamma(FRAILTY_SHAPE, 1 / FRAILTY_SHAPE, patients)
        groups = {}
        for column, shares in SHARES.items():
            value = rng.choice(len(shares), patients, p=shares)
            groups |= {f"{column} {at}": value == at for at in range(len(shares))}
        self.listed = self._listed(1 - (1 + rate / FRAILTY_SHAPE) ** -FRAILTY_SHAPE, groups)
        self.leaves = rng.exponential(YEAR / LEAVING_A_YEAR, patients).astype(int)
        flagged = np.flatnonzero(self.listed.flagged)
        seems = (rate * frailty * rng.lognormal(0, 1, patients))[flagged]
        enrolled = flagged[np.argsort(-seems)[: len(flagged) // 3]]
        enrolls = np.full(patients, np.inf)
        enrolls[enrolled] = rng.integers(0, YEAR, len(enrolled))
        days = {str(each): _dated(enrolls[each]).item() for each in enrolled}
        self.outreach = Outreach(list(days), days)

        usual = rate * frailty
        changed = usual * (1 - change.shuffled) + rng.permutation(usual) * change.shuffled
        changed *= change.everyone * np.where(groups[SUBGROUP], change.subgroup, 1)
        children, parts = groups["Age 0"] | groups["Age 1"], []
        for year in range(-YEARS_BEFORE, 2):
            luck = rng.lognormal(0, 0.04) * rng.lognormal(0, 0.07, 4)[np.arange(YEAR) * 4 // YEAR]
            for are_children in (False, True):
                daily = _season(are_children) * luck
                own = (changed if year == 1 else usual) * (children == are_children)
                who = np.repeat(np.arange(patients), rng.poisson(own * daily.mean()))
                parts.append((who, year * YEAR + rng.choice(YEAR, len(who), p=daily / daily.sum())))
        who, day = map(np.concatenate, zip(*parts, strict=True))
        happens = (day <= enrolls[who]) | (rng.random(len(who)) > PREVENTED)
        self.who, self.day = who[happens], day[happens]

    def months(self) -> Iterator[MonitoringFindings]:
        """The findings at each monthly refresh of the second year, with every horizon in play."""
        lists = [ListFindings(n, months_after(START, n), 1, 1) for n in range(24)]
        for month in range(13, 25):
            history = self.history(months_after(START, month))
            for n in (month - 12, month - 6, month - 3, month - 1):
                lists[n] = Follower(lists[n], self.listed, self.outreach).through(history)
            yield MonitoringFindings(history.definition, history.until, tuple(lists))

    def history(self, until: date) -> OutcomeHistory:
        last = np.minimum(self.leaves, (until - START).days)
        seen, first = self.day <= last[self.who], np.full(len(last), -YEARS_BEFORE * YEAR - 2)
        rows = [
            pa.concat_arrays([self.ids, self.ids.take(self.who[seen])]),
            pa.array([WATCHED, ED]).take(np.repeat([0, 1], [len(last), seen.sum()])),
            _dated(np.r_[first, self.day[seen]]),
            _dated(np.r_[last, self.day[seen]]),
        ]
        return OutcomeHistory("principal", pa.table(rows, schema=SPANS))

    def _listed(self, risk: np.ndarray, groups: dict[str, np.ndarray]) -> FollowedList:
        size, flagged = len(risk), len(risk) // 10
        facts = ListFacts(flagged, (("Flagged", flagged), ("Not flagged", size)), tuple(groups))
        rows = {"id": self.ids, "risk": risk, "rank": np.arange(size, 0, -1)}
        members = {str(at): each for at, each in enumerate(groups.values())}
        return FollowedList(facts, pa.table(rows | members))


def _season(are_children: bool) -> np.ndarray:
    day = np.arange(YEAR)
    september = np.exp(-(((day - 262) / 20) ** 2))
    level = 1 + 0.35 * np.cos(2 * np.pi * (day - 20) / YEAR) + are_children * september
    return np.asarray(level / level.mean())


def _dated(days: np.ndarray) -> np.ndarray:
    return np.datetime64(START) + days.astype(int)
