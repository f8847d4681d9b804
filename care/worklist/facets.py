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
MOST_PAYERS = 50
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
        has_payer_group = any(PAYER.search(label) for label, _ in worklist.groups)
        filters = {
            "age": _ages(table, rows),
            "payer": {} if has_payer_group else _payers(table, rows),
            "check": by_check if checks else {},
        }
        return cls({name: own for name, own in filters.items() if own}, checks, met, urgent)

    def checks_of(self, row: int) -> list[Check]:
        return [self.checks[n] for n in np.flatnonzero(self.met[:, row])]


def _ages(table: PatientTable, rows: int) -> Choices:
    name = table.layout.columns.age or "age"
    if (column := table.values.get(name, table.details.get(name))) is None:
        return {}
    years = pd.to_numeric(column, errors="coerce").reindex(range(rows))
    bands = {name: years.between(*ends, inclusive="left") for name, ends in AGES.items()}
    return _with_rows(bands, years)


def _payers(table: PatientTable, rows: int) -> Choices:
    """The commonest values of the first text column that is named like a payer."""
    columns = (*table.values.select_dtypes("category").items(), *table.details.items())
    column = next((own for name, own in columns if PAYER.search(str(name))), pd.Series())
    column = column.reindex(range(rows))
    payers = sorted(column.value_counts().index[:MOST_PAYERS], key=str.casefold)
    return _with_rows({payer: column == payer for payer in payers}, column)


def _with_rows(choices: dict[str, pd.Series], column: pd.Series) -> Choices:
    """The choices that anyone has and, if there are some, one for the blanks."""
    found = {name: own.to_numpy(bool) for name, own in choices.items() if own.any()}
    if found and column.isna().any():
        found[NOT_KNOWN] = column.isna().to_numpy() | found.get(NOT_KNOWN, False)
    return found
