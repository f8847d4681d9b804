"""How far each of a patient's values raises their risk, beside the others who were ranked.

A value's *weight* is how far the patient's log odds fall when other patients' values take its
place. Scoring every such swap would be slow, so the model's contributions shortlist the values to
swap, and stand in for the small weights of the rest.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import logit

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.patient_table import PatientTable
from rules.facts import same_fact
from scoring.risk.given_model import GivenModel
from scoring.risk.model import RiskModel

MOST_PEERS = 4_000
LEAST_PEERS = 200
SWAPS = 8
MOST_SHORTLISTED = 8
LEAST_SHORTLISTED_SHARE = 0.1
PATIENTS_AT_ONCE = 500
EDGE = 1e-12


class Peers:
    """An even sample of a ranking's patients, which says what values are usual there."""

    def __init__(self, table: PatientTable) -> None:
        self._values = table.values.iloc[:: 1 + len(table) // MOST_PEERS]
        self._usual: dict[str, pd.Series] = {}
        self._same_fact: dict[tuple[str, ...], pd.DataFrame] = {}

    def __len__(self) -> int:
        return len(self._values)

    def usual(self, feature: str) -> pd.Series:
        """Up to SWAPS values that stand for all the peers': each one's share, by value."""
        if feature not in self._usual:
            self._usual[feature] = _usual(self._values[feature])
        return self._usual[feature]

    def same_fact(self, features: Iterable[str]) -> pd.DataFrame:
        if (names := tuple(features)) not in self._same_fact:
            self._same_fact[names] = same_fact(self._values[list(names)])
        return self._same_fact[names]


class KeptWeights:
    """A ranking's weights. Those of its first rows, which people open again and again, are kept."""

    def __init__(self, table: PatientTable, kept: int) -> None:
        self.peers = Peers(table)
        self._table, self._kept = table, kept
        self._last: tuple[RiskModel | None, dict[int, FloatArray], list[str]] = None, {}, []

    def of(self, model: RiskModel, rows: IntArray) -> pd.DataFrame:
        """`weigh` for these rows. Only the last model's are kept."""
        kept_for, known, names = self._last
        known, wanted = known if kept_for is model else {}, rows.tolist()
        if wanted and all(row in known for row in wanted):
            return pd.DataFrame(np.array([known[row] for row in wanted]), columns=names)
        weights = weigh(model, self._table.take(rows), self.peers)
        if (keep := rows < self._kept).any():
            known.update(zip(rows[keep].tolist(), weights.to_numpy()[keep], strict=True))
            self._last = model, known, weights.columns.tolist()
        return weights


def weigh(model: RiskModel, table: PatientTable, peers: Peers) -> pd.DataFrame:
    """Rows by features: each value's weight, or 0 for a blank. A row's owe nothing to the others.

    Too few peers cannot say what is usual, so contributions then serve throughout.
    """
    if not len(table):
        return pd.DataFrame()
    model = model.stand_in if isinstance(model, GivenModel) else model
    if len(table) > PATIENTS_AT_ONCE:
        batches = np.split(np.arange(len(table)), range(0, len(table), PATIENTS_AT_ONCE)[1:])
        parts = [weigh(model, table.take(rows), peers) for rows in batches]
        return pd.concat(parts, ignore_index=True)
    # A copy joins the columns into one block, which pandas then slices in one step.
    table = replace(table, values=table.values.copy())
    own = model.contributions(table)
    names = own.columns.tolist()
    weights = np.where(table.values[names].isna(), 0, own)
    if len(peers) >= LEAST_PEERS:
        shortlist = _shortlist(weights)
        weights = np.where(shortlist, _falls(model, table, names, shortlist, peers), weights)
    return pd.DataFrame(weights, columns=own.columns)


def _usual(column: pd.Series) -> pd.Series:
    """The commonest categories, or the numbers at evenly spaced quantiles. Blanks count too."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        places = ((np.arange(SWAPS) + 0.5) * len(column) / SWAPS).astype(int)
        values, counts = np.unique(np.sort(column.to_numpy())[places], return_counts=True)
        return pd.Series(counts / SWAPS, values)
    commonest = column.value_counts(dropna=False).head(SWAPS)
    return commonest[commonest.to_numpy() > 0] / commonest.sum()


def _shortlist(parts: FloatArray) -> BoolArray:
    place = np.argsort(np.argsort(-parts, kind="stable"))
    least = LEAST_SHORTLISTED_SHARE * parts.max(axis=1, keepdims=True, initial=0)
    return np.asarray((place < MOST_SHORTLISTED) & (parts > least))


def _falls(
    model: RiskModel, table: PatientTable, names: list[str], chosen: BoolArray, peers: Peers
) -> FloatArray:
    """For the chosen cells, the mean fall in log odds when the usual values are swapped in.

    One table is scored: the patients as they are, then a block of copies for each feature.
    """
    columns = np.flatnonzero(chosen.any(axis=0)).tolist()
    usual = {column: peers.usual(names[column]) for column in columns}
    blocks = [np.tile(np.flatnonzero(chosen[:, at]), len(usual[at])) for at in columns]
    copies = table.take(np.concatenate([np.arange(len(table)), *blocks]))
    starts = np.cumsum([len(table), *map(len, blocks)])
    spans = dict(zip(columns, map(slice, starts, starts[1:]), strict=False))
    values = copies.values.copy(deep=False)
    for column, span in spans.items():
        swapped = values[names[column]].array.copy()
        swapped[span] = usual[column].index.array.repeat(chosen[:, column].sum())
        values[names[column]] = swapped
    odds = logit(model.risk(replace(copies, values=values)).clip(EDGE, 1 - EDGE))
    falls = np.zeros(chosen.shape)
    for column, span in spans.items():
        rows, shares = chosen[:, column], usual[column].to_numpy()
        fall = odds[: len(table)][rows] - odds[span].reshape(len(shares), -1)
        falls[rows, column] = (shares[:, None] * fall).sum(axis=0)
    return falls
