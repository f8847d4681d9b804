"""The SQL that reads a cell's text, by the rules of tables.

DuckDB itself reads plain numbers and ISO dates. It hands any other spelling to `cohorts.tables`,
which is asked about each distinct text once.
"""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any, Literal

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection
from duckdb.func import FunctionNullHandling, PythonUDFType

from cohorts.columns import DateOrder, DecimalMark
from cohorts.extracts.file_views import literal
from cohorts.records.database import script
from cohorts.tables.cells import dates, limits
from cohorts.tables.cells.blanks import BLANK, PADDING
from cohorts.tables.cells.column import Column, matching
from cohorts.tables.cells.numbers import EITHER_WAY, NO_NUMBER, read_numbers

Read = Callable[[list[str], Any], Sequence[object]]
ANY_COUNT = range(1, dates.SPREADSHEET_DAYS.stop)
REMEMBERED = 200_000


def define_macros(db: DuckDBPyConnection) -> None:
    """Makes the macros of cells.sql, and the functions that they call."""
    _define(db, "spelled_day", _days, "DATE", pa.date32())
    _define(db, "spelled_birthday", partial(_days, counts=ANY_COUNT), "DATE", pa.date32())
    _define(db, "spelled_number", _numbers, "DOUBLE", pa.float64())
    rules = {
        "padding": literal(PADDING.replace("\0", "")),
        "blank": literal(BLANK),
        "no_number": literal(f"(?i:{NO_NUMBER})"),
        "time_of_day": literal(dates.TIME),
        "longest_cell": limits.LONGEST_CELL,
    }
    for name, value in rules.items():
        db.execute(f"CREATE MACRO {name}() AS {value}")
    db.execute(script(__file__, "cells"))


def _define(
    db: DuckDBPyConnection, name: str, read: Read, sql_type: str, kind: pa.DataType
) -> None:
    """A function of a cell and a setting, such as the date order, that is the same for each row."""
    remembered: dict[str, dict[str, object]] = {}

    def batch(cells: pa.ChunkedArray, settings: pa.ChunkedArray) -> pa.Array:
        setting, texts = settings[0].as_py(), cells.to_pylist()
        known = remembered.setdefault(setting, {})
        if new := list(set(texts).difference(known)):
            known.update(zip(new, read(new, setting), strict=True))
        if len(known) > REMEMBERED:
            remembered[setting] = {}
        return pa.array([known[text] for text in texts], kind)

    db.create_function(
        name,
        batch,
        [db.sqltype("VARCHAR")] * 2,
        db.sqltype(sql_type),
        type=PythonUDFType.ARROW,
        null_handling=FunctionNullHandling.SPECIAL,
    )


def _days(
    texts: list[str], order: DateOrder | Literal[""], counts: range = dates.SPREADSHEET_DAYS
) -> list[date | None]:
    """Without an order, a day that depends on it is not read."""
    return [
        dates.read_day(text, order or "month-first", counts)
        if order or not dates.reads_either_way(text)
        else None
        for text in texts
    ]


def _numbers(texts: list[str], mark: DecimalMark | Literal[""]) -> list[float | None]:
    """Texts like `1,234` are read apart, so that their neighbors in a batch cannot sway them."""
    values = np.full(len(texts), np.nan)
    cells = pa.array(texts)
    either_way = matching(cells, rf"\D*{EITHER_WAY}\D*")
    for group in (np.flatnonzero(either_way), np.flatnonzero(~either_way)):
        if len(group):
            column = Column.of("", pa.chunked_array([cells.take(group)]), group, mark or None)
            numbers = read_numbers(column)
            values[group] = np.where(numbers.unsettled, np.nan, numbers.values)[column.codes]
    return [None if np.isnan(value) else value for value in values]
