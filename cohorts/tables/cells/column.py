"""A column as its distinct texts and a code per row.

Everything is decided on the distinct texts, which are few, and then spread over the rows by one
lookup. Typed columns, from Parquet or pandas, take the same path: Arrow prints a float exactly.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.columns import Columns, DecimalMark
from cohorts.tables.cells.blanks import NEVER_A_VALUE, NOT_AVAILABLE, PADDING
from cohorts.tables.cells.cell_types import dictionary_encoded, take_cells
from cohorts.tables.cells.problems import MOST_LISTED, Problem, quoted, total, unlisted

LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True, eq=False)
class Column:
    """One column's distinct `texts`, and the position among them of each row's cell.

    A missing cell has the text "". `rows` has each cell's row number in the file.

    `decimal` is the decimal mark of the file as a whole, or None if nothing in it tells.
    `with_na` is `texts` as they would be if `NA` and its like were values.
    """

    name: str
    texts: pa.Array
    with_na: pa.Array
    codes: IntArray
    rows: IntArray
    decimal: DecimalMark | None = "."

    @classmethod
    def of(
        cls, name: str, cells: pa.ChunkedArray, rows: IntArray, decimal: DecimalMark | None = "."
    ) -> Self:
        encoded = dictionary_encoded(cells)
        texts = pc.utf8_trim(_as_text(encoded.dictionary), PADDING)
        codes = encoded.indices.cast(pa.int32())
        if codes.null_count:
            codes, texts = codes.fill_null(len(texts)), pa.concat_arrays([texts, pa.array([""])])
        with_na = _blanked(texts, NEVER_A_VALUE)
        return cls(name, _blanked(with_na, NOT_AVAILABLE), with_na, codes.to_numpy(), rows, decimal)

    @cached_property
    def counts(self) -> IntArray:
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def filled(self) -> BoolArray:
        return pc.not_equal(self.texts, "").to_numpy(zero_copy_only=False)

    def matches(self, pattern: str) -> BoolArray:
        """Which of the distinct texts match as a whole, in any letter case."""
        return matching(self.texts, pattern)

    def rows_with(self, which: BoolArray) -> int:
        return int(self.counts[which].sum())

    def as_chosen(self, choices: Columns) -> Self:
        """The column with `NA` kept if so chosen, and declared values blank: `99` and `99.0`."""
        texts = self.with_na if self.name in choices.keep_na else self.texts
        if missing := choices.missing.get(self.name):
            declared = _plain(pa.array([value.strip() for value in missing]))
            texts = pc.if_else(pc.is_in(_plain(texts), declared), "", texts)
        return replace(self, texts=texts)

    def na(self) -> list[str]:
        """The column's spellings of `NA`."""
        return self.with_na.filter(_matches(self.with_na, NOT_AVAILABLE)).to_pylist()

    def cells(self) -> pa.Array:
        return take_cells(self.texts, self.codes)

    def problems(self, which: BoolArray, text: str, option: str = "") -> list[Problem]:
        """A problem for each of the texts chosen, with its rows. `{}` in `text` stands for it."""
        if not which.any():
            return []
        at_fault = np.flatnonzero(which[self.codes])
        rows: dict[int, list[int]] = defaultdict(list)
        for at in at_fault[:MOST_LISTED]:
            rows[self.codes[at]].append(int(self.rows[at]))
        problems = [
            Problem(
                text.replace("{}", quoted(self.with_na[code].as_py())),
                self.name,
                row=first,
                count=int(self.counts[code]),
                option=option,
                others=tuple(others),
            )
            for code, (first, *others) in rows.items()
        ]
        return problems + unlisted(len(at_fault) - total(problems), self.name)


def matching(texts: pa.Array, pattern: str) -> BoolArray:
    return _matches(texts, pattern, any_case=True).to_numpy(zero_copy_only=False)


def without_point_zero(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"^(-?\d+)[.,]0+$", r"\1")


def _blanked(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(_matches(texts, pattern), "", texts)


def _matches(texts: pa.Array, pattern: str, *, any_case: bool = False) -> pa.Array:
    return pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=any_case)


def _plain(texts: pa.Array) -> pa.Array:
    return without_point_zero(pc.utf8_lower(texts))


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < np.float64(LARGEST_EXACT_FLOAT))
        in_full = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        values = pc.if_else(whole, in_full, values.cast(pa.string()))
    return values.cast(pa.string()).fill_null("")
