"""How well each column predicts by itself: the best is the baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.patient_table import PatientTable
from scoring.risk.split import Split

ROWS_PER_OUTCOME = 5_000
GROUPS = 16
PRIOR_ROWS = 10


@dataclass(frozen=True, eq=False)
class SingleColumn:
    """A column's values in groups, blank being one, and the outcome rate in each."""

    name: str
    edges: FloatArray | None
    rates: FloatArray
    auc: float

    @classmethod
    def learn(cls, column: pd.Series, outcome: BoolArray, half: BoolArray) -> Self:
        """Learn a column's rates. The AUC is of each half of the rows, under the other's rates."""
        edges = None if isinstance(column.dtype, pd.CategoricalDtype) else _edges(column)
        size = 1 + (len(column.cat.categories) if edges is None else len(edges) + 1)
        cells = 4 * _groups(column, edges) + 2 * half + outcome
        counts = np.bincount(cells, minlength=4 * size).reshape(size, 2, 2)
        first, second, both = counts[:, 0], counts[:, 1], counts.sum(axis=1)
        auc = (_auc(_rates(first), second) + _auc(_rates(second), first)) / 2
        return cls(str(column.name), edges, _rates(both), auc)

    def score(self, column: pd.Series) -> FloatArray:
        """Orders rows; it is not a risk, as the rates are those of a balanced sample."""
        return self.rates[_groups(column, self.edges)]


def single_columns(table: PatientTable, split: Split) -> list[SingleColumn]:
    """Rate every column on a sample of the training rows, best first."""
    outcome = table.outcome[split.training]
    rows = split.training[
        np.where(outcome, np.cumsum(outcome), np.cumsum(~outcome)) <= ROWS_PER_OUTCOME
    ]
    values, outcome, half = table.values.iloc[rows], table.outcome[rows], split.fold[rows] % 2 == 1
    columns = [SingleColumn.learn(values[name], outcome, half) for name in sorted(values.columns)]
    return sorted(columns, key=lambda column: -column.auc)


def _edges(column: pd.Series) -> FloatArray:
    known = np.sort(column.dropna().to_numpy())
    return np.unique(known[np.arange(GROUPS) * len(known) // GROUPS]) if len(known) else known


def _groups(column: pd.Series, edges: FloatArray | None) -> IntArray:
    if edges is None:
        return column.cat.codes.to_numpy(int) + 1
    numbers = column.to_numpy()
    return np.where(np.isnan(numbers), 0, np.searchsorted(edges, numbers) + 1)


def _rates(counts: IntArray) -> FloatArray:
    """Smooth each group's rate. `counts` pairs its rows without the outcome and with it."""
    overall = counts[:, 1].sum() / max(1, counts.sum())
    return np.asarray((counts[:, 1] + PRIOR_ROWS * overall) / (counts.sum(axis=1) + PRIOR_ROWS))


def _auc(rates: FloatArray, counts: IntArray) -> float:
    _, rank = np.unique(rates, return_inverse=True)
    others, events = (np.bincount(rank, column) for column in counts.T)
    pairs = events.sum() * others.sum()
    return float(events @ (np.cumsum(others) - others / 2) / pairs) if pairs else 0.5
