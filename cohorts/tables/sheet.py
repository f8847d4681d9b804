"""A file's cells under their column names, before any is given a meaning."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import IntArray
from asthma_portal.errors import InputError
from cohorts.columns import Columns, DecimalMark
from cohorts.features import category_key
from cohorts.tables import limits
from cohorts.tables.column import PADDING, Column
from cohorts.tables.names import Names
from cohorts.tables.problems import Problem, listed, quoted, refuse


@dataclass(frozen=True, eq=False)
class Sheet:
    """`rows` has each row's number in the file, as a spreadsheet would show it."""

    cells: pa.Table
    rows: IntArray
    decimal: DecimalMark | None = "."
    notices: tuple[str, ...] = ()

    @classmethod
    def of(cls, cells: pa.Table, *, first_row: int = 1) -> Self:
        """Drops empty rows and nameless empty columns, and refuses what cannot be a table."""
        limits.check_shape(*cells.shape)
        cells, notices = _flat(_named(cells))
        rows = np.arange(first_row, first_row + len(cells))
        if len(empty := _empty_rows(cells)):
            kept = np.isin(np.arange(len(cells)), empty, invert=True)
            cells, rows = cells.filter(kept), rows[kept]
        if not len(rows):
            raise InputError("The table has column names but no rows.")
        return cls(cells, rows, notices=notices)

    @cached_property
    def names(self) -> Names:
        return Names(self.cells.column_names)

    def column(self, name: str, choices: Columns | None = None) -> Column:
        """With `choices`, their decimal mark and their missing values apply."""
        column = Column.of(name, self.cells[name], self.rows, self.decimal)
        if choices is None:
            return column
        if choices.decimal and not pa.types.is_floating(self.cells[name].type):
            column = replace(column, decimal=choices.decimal)
        return column.without(choices.missing.get(name, ()))


def _named(cells: pa.Table) -> pa.Table:
    names = [name.strip(PADDING) for name in cells.column_names]
    kept = [at for at, name in enumerate(names) if name or not pc.all(_blank(cells[at])).as_py()]
    names = [names[at] or f"Column {at + 1}" for at in kept]
    _refuse_repeats(names)
    return cells.select(kept).rename_columns(names)


def _refuse_repeats(names: Sequence[str]) -> None:
    times = Counter(map(category_key, names))
    repeated = {category_key(name): name for name in names if times[category_key(name)] > 1}
    text = "{} columns are named {}. Give each its own name."
    refuse([Problem(text.format(times[key], quoted(name))) for key, name in repeated.items()])


def _flat(cells: pa.Table) -> tuple[pa.Table, tuple[str, ...]]:
    nested = [field.name for field in cells.schema if pa.types.is_nested(field.type)]
    notices = (f"Left out, as lists or records: {listed(nested)}.",) if nested else ()
    return cells.drop_columns(nested), notices


def _empty_rows(cells: pa.Table) -> IntArray:
    """Each column is asked only about the rows that are empty so far, which are soon none."""
    empty = np.arange(len(cells))
    for column in cells.columns:
        if len(empty):
            empty = empty[_blank(column.take(empty)).to_numpy(zero_copy_only=False)]
    return empty


def _blank(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type != pa.string():
        return cells.is_null()
    return pc.equal(pc.utf8_trim(cells, PADDING), "").fill_null(True)
