"""Who is of each age, has each payer and meets each check, read from a worklist's ranking."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from care.models import Worklist
from cohorts.patient_table import PatientTable
from rules.knowledge import Check
from rules.knowledge.conditions import checks_met

AGES = {
    "Under 18": (0, 18),
    "Under 5": (0, 5),
    "5 to 11": (5, 12),
    "12 to 17": (12, 18),
    "18 or older": (18, np.inf),
    "18 to 64": (18, 65),
    "65 or older": (65, np.inf),
}
PAYER = re.compile(r"pay[eo]r|insur(ance|er)|coverage|financial.?class", re.IGNORECASE)
MOST_CHOICES = 50
NOT_KNOWN, SOME_CHECK, URGENT_CHECK = "Not known", "At least one check", "An urgent check"

Choices = dict[str, BoolArray]


@dataclass(frozen=True, eq=False)
class Facets:
    """The rows of each choice of each filter. Unranked rows come last, and have no values.

    `met` is an array of `checks` by rows, urgent ones first.
    """

    filters: dict[str, Choices]
    checks: list[Check]
    met: BoolArray
    urgent: BoolArray

    @classmethod
    def of(cls, worklist: Worklist, rows: int) -> Self:
        table = worklist.ranking().table
        checks = sorted(worklist.release.knowledge.checks, key=lambda check: not check.urgent)
        met = np.pad(checks_met(checks, table), ((0, 0), (0, rows - len(table))))
        urgent = np.logical_or.reduce(met[[check.urgent for check in checks]])
        by_check = {SOME_CHECK: np.logical_or.reduce(met), URGENT_CHECK: urgent}
        by_check |= {check.name: own for check, own in zip(checks, met, strict=True)}
        filters = {
            "age": _choices(_column(table, table.layout.columns.age), rows),
            "payer": _choices(_payer(table, worklist), rows),
            "check": by_check if checks else {},
        }
        return cls({name: own for name, own in filters.items() if own}, checks, met, urgent)

    def checks_of(self, row: int) -> list[Check]:
        return [self.checks[n] for n in np.flatnonzero(self.met[:, row])]


def _column(table: PatientTable, name: str | None) -> pd.Series | None:
    return table.values.get(name, table.details.get(name))


def _payer(table: PatientTable, worklist: Worklist) -> pd.Series | None:
    """The first text column that is named like a payer, unless a detail's filter has one."""
    if any(PAYER.search(label) for label, _ in worklist.groups):
        return None
    names = (*table.values.select_dtypes("category"), *table.details)
    return _column(table, next(filter(PAYER.search, names), None))


def _choices(column: pd.Series | None, rows: int) -> Choices:
    """A column's categories or, for numbers, its bands of age. Those with no rows are left out."""
    if column is None:
        return {}
    column = column.reindex(range(rows))
    if pd.api.types.is_numeric_dtype(column):
        found = {name: column.between(*ages, inclusive="left") for name, ages in AGES.items()}
    else:
        values = sorted(column.value_counts().index[:MOST_CHOICES], key=_naturally)
        found = {value: column == value for value in values}
    found[NOT_KNOWN] = column.isna() | found.get(NOT_KNOWN, False)
    return {name: own.to_numpy(bool) for name, own in found.items() if own.any()}


def _naturally(text: str) -> str:
    """A key that sorts "5-9" before "10-14"."""
    return re.sub(r"\d+", lambda number: number[0].zfill(9), text.casefold())
