"""Signs that a column records the outcome, or something that follows from it.

A column's values are put in order, and each cut of that order is tested. Risk climbs by degrees
along an honest predictor, however strong it is. A leak parts the rows outright, or has a cliff.
Each sign must be extreme as observed, and too far from an honest level for chance to be the cause.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtr

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.patient_table import PatientTable

CHANCE = 0.001
QUANTILES = 50
COMMON_CATEGORY = 0.05
MOSTLY_BLANK = 0.8
NEIGHBORS = 10
LEAK_AUC = 0.97
LEAK_EVENTS = 15


@dataclass(frozen=True)
class RatioLimit:
    """A ratio must reach `observed`, and be over `honest` beyond chance."""

    observed: float
    honest: float

    def cleared(
        self, many: IntArray, few: IntArray, even: FloatArray | IntArray | float
    ) -> BoolArray:
        """Whether `many` to `few`, as a multiple of `even`, passes an exact binomial test."""
        chance = bdtr(few, many + few, 1 / (1 + self.honest * even))
        return np.asarray((many >= self.observed * even * few) & (chance < CHANCE))


PARTING = RatioLimit(observed=150, honest=25)
CLIFF = RatioLimit(observed=30, honest=8)
NEARLY_ALL = RatioLimit(observed=40, honest=6)
NEARLY_ONLY = RatioLimit(observed=20, honest=1)
BLANKS = RatioLimit(observed=20, honest=6)


@dataclass(frozen=True, eq=False)
class Cuts:
    """Steps of a column's values, as counts of two kinds of row. Cut i follows step i."""

    own: IntArray
    other: IntArray

    @cached_property
    def own_below(self) -> IntArray:
        return self.own.cumsum()[:-1]

    @cached_property
    def other_below(self) -> IntArray:
        return self.other.cumsum()[:-1]

    @property
    def own_above(self) -> IntArray:
        return np.asarray(self.own.sum() - self.own_below)

    @property
    def other_above(self) -> IntArray:
        return np.asarray(self.other.sum() - self.other_below)

    def hold(self, share: float) -> BoolArray:
        """Where at least this share of the own rows is below the cut."""
        return np.asarray(self.own_below >= share * self.own.sum())

    def parting(self) -> BoolArray:
        """Where most rows of each kind are on a side of their own, by a vast odds ratio."""
        most = self.hold(2 / 3) & (self.other_above >= 2 / 3 * self.other.sum())
        return most & self._purer(PARTING, self.own_above, self.other_above)

    def cliff(self) -> BoolArray:
        """Where the rows below differ vastly even from the nearest steps above."""
        own, other = self.own.cumsum(), self.other.cumsum()
        end = np.searchsorted(other, self.other_below + NEIGHBORS).clip(max=len(other) - 1)
        return self._purer(CLIFF, own[end] - self.own_below, other[end] - self.other_below)

    def _purer(self, bar: RatioLimit, own: IntArray, other: IntArray) -> BoolArray:
        # Half a row keeps the odds finite where a kind is absent.
        return bar.cleared(self.own_below, self.other_below, (own + 0.5) / (other + 0.5))


def leak_signs(table: PatientTable, rows: IntArray, aucs: dict[str, float]) -> dict[str, str]:
    """The columns that give the outcome away in these rows, and the sign of it in each.

    A sign must stand when each patient counts once, so that a few frequent ones cannot make it.
    """
    once = np.sort(table.keys.iloc[rows].drop_duplicates(["id", "outcome"]).index)
    outcome, outcome_once = table.outcome[rows], table.outcome[once]

    def sign(name: str) -> str:
        column, auc = table.values[name], aucs[name]
        stands = why_leak(pd.Series(column.array[once], copy=False), outcome_once, auc)
        return stands and why_leak(column.iloc[rows], outcome, auc)

    signs = dict(zip(aucs, map(sign, aucs), strict=True))
    return {name: found for name, found in signs.items() if found}


def why_leak(column: pd.Series, outcome: BoolArray, auc: float) -> str:
    """Say how a column gives the outcome away.

    In counts, never in values; blank for an honest column. `auc` is the column's own.
    """
    if outcome.sum() < LEAK_EVENTS:
        return ""
    if sign := _leak_in_blanks(column, outcome):
        return sign
    for steps in _orders(column, outcome):
        if counts := _leak_in_values(*steps.T):
            return f"Some of its values are found in {_in_words(*counts, outcome)}."
    return f"By itself it reaches an AUC of {auc:.3f}." if auc >= LEAK_AUC else ""


def _leak_in_blanks(column: pd.Series, outcome: BoolArray) -> str:
    """Whether it is filled, or blank, mostly in rows with the outcome."""
    events, others = outcome.sum(), (~outcome).sum()
    blank = column.isna().to_numpy()
    for state, rows in (("filled", ~blank), ("blank", blank)):
        own, other = (rows & outcome).sum(), (rows & ~outcome).sum()
        if own >= max(other, events / 4) and BLANKS.cleared(own, other, events / others):
            return f"It is {state} in {_in_words(own, other, outcome)}."
    return ""


def _leak_in_values(others: IntArray, events: IntArray) -> tuple[int, int] | None:
    """The events and other rows above the most telling cut, if the steps are those of a leak."""
    safe, risky = Cuts(others, events), Cuts(events[::-1], others[::-1])
    parts = safe.parting()
    contains = safe.hold(1 / 4) & safe.cliff()
    contains &= NEARLY_ALL.cleared(safe.other_above, safe.other_below, 1)
    within = risky.hold(1 / 20) & risky.cliff()
    within &= NEARLY_ONLY.cleared(risky.own_below, risky.other_below, 1)
    cuts = np.flatnonzero(parts | contains | within[::-1])
    if not cuts.size:
        return None
    above = safe.other_above[cuts], safe.own_above[cuts]
    best = np.argmax(above[0] / events.sum() - above[1] / others.sum())
    return above[0][best], above[1][best]


def _in_words(events: int, others: int, outcome: BoolArray) -> str:
    return (
        f"{events:,} of the {outcome.sum():,} training rows with the outcome, "
        f"but in {others:,} of the {(~outcome).sum():,} without"
    )


def _orders(column: pd.Series, outcome: BoolArray) -> list[IntArray]:
    """The orders in which risk may rise. A step counts its rows without the outcome, then with."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return [_categories_by_rate(column.cat.codes.to_numpy(int) + 1, outcome)]
    numbers = column.to_numpy(float)
    blank = np.isnan(numbers)
    steps = _number_steps([np.sort(numbers[kind & ~blank]) for kind in (~outcome, outcome)])
    # Where few rows without the outcome have a number, they are no fair sample of such rows.
    by_number = [steps, steps[::-1]] if blank[~outcome].mean() <= MOSTLY_BLANK else []
    return [*by_number, _categories_by_rate(blank.astype(int), outcome)]


def _categories_by_rate(codes: IntArray, outcome: BoolArray) -> IntArray:
    """Rare categories are one step, or their order would follow the outcome by luck."""
    counts = np.bincount(2 * codes + outcome, minlength=2 * codes.max() + 2).reshape(-1, 2)
    common = (counts >= np.maximum(COMMON_CATEGORY * counts.sum(axis=0), NEIGHBORS)).any(axis=1)
    steps = np.vstack([counts[common], counts[~common].sum(axis=0)])
    return steps[np.argsort(steps[:, 1] / steps.sum(axis=1).clip(min=1))]


def _number_steps(kinds: list[FloatArray]) -> IntArray:
    """Of each kind's sorted numbers. A step ends on both sides of each kind's quantiles."""
    shares = np.linspace(0, 1, QUANTILES + 1)
    quantiles = [each[(shares * (len(each) - 1)).astype(int)] for each in kinds if len(each)]
    edges = np.unique(quantiles)
    edges = np.union1d(edges, np.nextafter(edges, np.inf))
    return np.column_stack([np.diff(np.searchsorted(each, edges)) for each in kinds])
