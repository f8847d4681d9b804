"""Where a feature is missing rather than 0, because the extract could not have shown it.

Each gap is judged on what was recorded by the index date, so later records never change it.
"""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.arrays import BoolArray
from cohorts.omop.definitions import Definition, tagged
from cohorts.omop.principal import doubt_about

# Each kind of record, or field of one: the rows that have it, and why a feature would lack it.
SOURCES = {
    "drug": ("drug_exposure", "There are no drug records."),
    "drug value": ("drug_exposure WHERE value > 0", "No drug record has a quantity above 0."),
    "drug supply": ("drug_exposure WHERE supply > 0", "No drug record has a days' supply."),
    "drug refills": ("drug_exposure WHERE refills > 0", "No drug record has refills."),
    "drug provider": (
        "drug_exposure WHERE provider != hash('0')",
        "No drug record has a prescriber.",
    ),
    "visit provider": ("encounters WHERE provider IS NOT NULL", "No visit has a provider."),
    "visit site": ("encounters WHERE site IS NOT NULL", "No visit has a care site."),
    "procedure": ("procedure_occurrence", "There are no procedure records."),
    "measurement": ("measurement", "There are no measurements."),
    "coverage": ("payer_plan_period", "There are no payer plan periods."),
}
NO_PRINCIPAL = "Principal diagnoses are not told from the others."
NO_RECORD = "No patient has a record of it that could be recognized."


@dataclass(frozen=True, eq=False)
class Gaps:
    """`since` has the first day on which each of `SOURCES` was recorded for anyone."""

    since: dict[str, date | None]
    marks: pd.DataFrame

    @classmethod
    def of(cls, db: DuckDBPyConnection, marks: pd.DataFrame) -> "Gaps":
        firsts = (db.sql(f"SELECT min(day) FROM {rows}").fetchall() for rows, _ in SOURCES.values())
        return cls({name: first[0][0] for name, first in zip(SOURCES, firsts, strict=True)}, marks)

    def reason(self, definition: Definition, index_date: date) -> str | None:
        """Why no patient has this feature on this date, if that is so."""
        kind, *tags = definition.of.split()
        for need in (kind, f"{kind} {definition.measure.field}"):
            if need in SOURCES and (self.since[need] or date.max) > index_date:
                return SOURCES[need][1]
        if "principal" in tags or "major" in tags:
            return doubt_about(self.marks[self.marks["year"] <= index_date.year]) and NO_PRINCIPAL
        return None


def mostly_unread(records: pd.DataFrame, kind: str, rows: int) -> BoolArray:
    """The rows in which most of the year's records of this kind have codes that nothing explains.

    There, to find no inhaler is not to know that there was none.
    """
    of_kind = tagged(records, kind) & records["in_year"].to_numpy()
    row = records["row"].to_numpy()
    unread = np.bincount(row[of_kind & tagged(records, "unread")], minlength=rows)
    return 2 * unread > np.bincount(row[of_kind], minlength=rows)
