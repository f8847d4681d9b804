"""A new model beside the live one: on rows that neither has seen, and on today's patients."""

from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Self

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, FloatArray
from asthma_portal.errors import InputError
from cohorts.outcome_history import places_of
from cohorts.patient_table import PatientTable
from cohorts.tables.reading.conforming import conformed
from scoring.analysis.fit import Fit
from scoring.monitoring.lists import subgroups_in
from scoring.stats.auc import Estimate, auc_by_patient, auc_gain
from scoring.stats.shares import Share
from scoring.subgroups.standings import is_estimable
from scoring.worklist.ranking import FLAGGED_ONE_IN, Ranking


@dataclass(frozen=True)
class Standard:
    """One model on some rows. `caught` is the outcomes among its highest tenth of the risks."""

    auc: Estimate | None
    expected: float
    caught: Share

    @classmethod
    def of(cls, table: PatientTable, risk: FloatArray) -> Self:
        top = np.argsort(-risk, kind="stable")[: len(risk) // FLAGGED_ONE_IN]
        caught = Share(int(table.outcome[top].sum()), int(table.outcome.sum()))
        return cls(auc_by_patient(table.outcome, risk, _patients(table)), float(risk.sum()), caught)


@dataclass(frozen=True)
class HeadToHead:
    """`gains` is the new AUC less the live one: for everyone under "", then by subgroup."""

    rows: int
    events: int
    live: Standard | None = None
    new: Standard | None = None
    gains: tuple[tuple[str, Estimate], ...] = ()


def head_to_head(
    live: Fit, live_table: PatientTable, new: Fit, new_table: PatientTable
) -> HeadToHead:
    """Compare on the new analysis's test rows, less those that the live model trained on.

    A model that has since learned from a test row is judged by the trees that had not.
    """
    rows = np.flatnonzero(new.test)
    old = _unseen_risk(live, live_table, new_table, new.test)
    unseen = ~np.isnan(old)
    table, old, risk = new_table.take(rows[unseen]), old[unseen], new.unseen_risk[rows[unseen]]
    outcome, patient = table.outcome, _patients(table)
    if not is_estimable(outcome):
        return HeadToHead(len(table), int(outcome.sum()))
    gains = tuple(
        (name, gain)
        for name, own in [("", np.ones(len(table), bool)), *subgroups_in(table)]
        if is_estimable(outcome[own])
        and (gain := auc_gain(outcome[own], risk[own], old[own], patient[own]))
    )
    both = Standard.of(table, old), Standard.of(table, risk)
    return HeadToHead(len(table), int(outcome.sum()), *both, gains)


@dataclass(frozen=True)
class RankChange:
    """A patient's rank and risk before and after. They have none on a list that lacks them."""

    id: str
    places: tuple[tuple[int, float] | None, ...]


@dataclass(frozen=True, eq=False)
class Turnover:
    """The IDs that a new ranking would flag and unflag, each in order of their flagged rank."""

    before: Ranking
    after: Ranking
    coming: list[str]
    going: list[str]

    @classmethod
    def between(cls, before: Ranking, after: Ranking) -> Self:
        then, now = (each.table.keys["id"].iloc[: each.flagged] for each in (before, after))
        return cls(before, after, now[~now.isin(then)].tolist(), then[~then.isin(now)].tolist())

    @property
    def in_turn(self) -> list[str]:
        """One who comes, then one who goes, and so on."""
        return [id for pair in zip_longest(self.coming, self.going) for id in pair if id]

    def moves(self, ids: list[str]) -> list[RankChange]:
        def places(ranking: Ranking) -> list[tuple[int, float] | None]:
            rows = places_of(ids, pd.Index(ranking.table.keys["id"])).tolist()
            return [(row + 1, float(ranking.risk[row])) if row >= 0 else None for row in rows]

        return list(map(RankChange, ids, zip(places(self.before), places(self.after), strict=True)))

    def by_subgroup(self) -> list[tuple[str, int, int]]:
        """How many of each subgroup are flagged before, and after."""
        before, after = (
            {name: int(own[: each.flagged].sum()) for name, own in subgroups_in(each.table)}
            for each in (self.before, self.after)
        )
        return [(name, before[name], count) for name, count in after.items() if name in before]


def _unseen_risk(fit: Fit, own: PatientTable, table: PatientTable, rows: BoolArray) -> FloatArray:
    """Its risk for these rows of a table, or NaN for one whose outcome it may have learned."""
    if table is own:
        return np.where(fit.test, fit.unseen_risk, np.nan)[rows]
    wanted = table.take(rows)
    risk = np.full(len(wanted), np.nan)
    try:
        scored = conformed(replace(wanted, keys=wanted.keys.reset_index(names="row")), own)
        risk[scored.keys["row"]] = fit.model.risk(scored)
    except InputError:
        return risk
    by_period = bool(own.layout.periods and table.layout.periods)
    is_dated = all(each.end for each in (*own.layout.periods, *table.layout.periods))

    def keys(of: PatientTable) -> pd.MultiIndex:
        names = [str(each.end) if is_dated else each.label for each in of.layout.periods]
        period = np.array(names)[of.period] if by_period else np.zeros(len(of))
        return pd.MultiIndex.from_arrays([of.keys["id"], period])

    held_out = pd.Series(np.where(fit.test, fit.unseen_risk, np.nan), keys(own))[own.labelled]
    held_out = held_out.mask(held_out.index.duplicated(keep=False))
    held_out = held_out[~held_out.index.duplicated()]
    at = held_out.index.get_indexer(keys(wanted))
    return np.where(at < 0, risk, held_out.to_numpy()[at])


def _patients(table: PatientTable) -> np.ndarray:
    return pd.factorize(table.keys["id"])[0]
