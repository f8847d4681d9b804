"""A file's cells under their column names, before any is given a meaning."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import IntArray
from asthma_portal.errors import InputError
from cohorts.columns import Columns, DecimalMark
from cohorts.features import category_key
from cohorts.tables.cells import limits
from cohorts.tables.cells.blanks import PADDING
from cohorts.tables.cells.cell_types import (
    TEXT,
    first_too_long,
    readable,
    without_dictionary,
    without_nul,
)
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import Problem, TableError, quoted


class NoRows(InputError):
    def __init__(self) -> None:
        super().__init__("The table has column names but no rows.")


@dataclass(frozen=True, eq=False)
class Sheet:
    """A table's cells by column name, with empty rows and unreadable columns taken out.

    `rows` has each row's number in the file, as a spreadsheet would show it.

    `left_out` says why each column that is not among the `cells` cannot be read. Of a workbook,
    `name` is the sheet that was read and `sheet_names` those that could be.
    """

    cells: pa.Table
    rows: IntArray
    decimal: DecimalMark | None = "."
    notices: tuple[str, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)
    name: str = ""
    sheet_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pa.Table, *, first_row: int = 1) -> Self:
        """Drops empty rows and nameless empty columns, and refuses what cannot be a table."""
        limits.check_shape(*cells.shape)
        cells, left_out = _usable(cells, first_row)
        rows = np.arange(first_row, first_row + len(cells))
        if len(empty := _empty_rows(cells)):
            kept = np.isin(np.arange(len(cells)), empty, invert=True)
            cells, rows = cells.filter(kept), rows[kept]
        if not len(rows):
            raise NoRows
        notices = tuple(f"A column was left out. {why}" for why in left_out.values())
        return cls(cells, rows, notices=notices, left_out=left_out)

    @cached_property
    def names(self) -> Names:
        return Names(self.cells.column_names, self.left_out)

    def column(self, name: str, choices: Columns | None = None) -> Column:
        """One column, under the decimal mark and missing values of `choices` if they are given."""
        column = Column.of(name, self.cells[name], self.rows, self.decimal)
        if choices is None:
            return column
        if choices.decimal and not pa.types.is_floating(self.cells[name].type):
            column = replace(column, decimal=choices.decimal)
        return column.as_chosen(choices)


def _usable(cells: pa.Table, first_row: int) -> tuple[pa.Table, dict[str, str]]:
    """The columns that can be read, and why each other cannot. Exact copies count as one."""
    usable, left_out = {}, {}
    for name, (first, *others) in _by_name(cells).items():
        if not all(map(first.equals, others)):
            left_out[name] = (
                f"{len(others) + 1} columns are named {quoted(name)}. To use one, give each its "
                "own name."
            )
        elif (column := readable(first)) is None:
            left_out[name] = f"{quoted(name)} does not hold text, numbers or dates."
        elif (at := first_too_long(column)) is not None:
            raise TableError(Problem(limits.LONG_CELL, name, first_row + at))
        else:
            usable[name] = without_nul(column)
    if not usable:
        raise InputError(" ".join(["The table has no column to read.", *left_out.values()]))
    return pa.table(usable), left_out


def _by_name(cells: pa.Table) -> dict[str, list[pa.ChunkedArray]]:
    spellings: dict[str, str] = {}
    columns = defaultdict(list)
    for at, (given, column) in enumerate(zip(cells.column_names, cells.columns, strict=True)):
        name = given.replace("\0", " ").strip(PADDING)
        if name or not pc.all(_blank(column)).as_py():
            name = name or f"Column {at + 1}"
            columns[spellings.setdefault(category_key(name), name)].append(column)
    return columns


def _empty_rows(cells: pa.Table) -> IntArray:
    """The positions of empty rows. Each column is asked only about those still empty."""
    empty = np.arange(len(cells))
    for column in cells.columns:
        if len(empty):
            empty = empty[_blank(column.take(empty)).to_numpy(zero_copy_only=False)]
    return empty


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = without_dictionary(cells)
    if cells.type not in TEXT:
        return cells.is_null()
    return pc.equal(pc.utf8_trim(cells, PADDING), "").fill_null(True)
