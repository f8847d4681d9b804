"""A column as its distinct texts and a code per row.

Everything is decided on the distinct texts, which are few, and then spread over the rows by one
lookup. Typed columns, from Parquet or pandas, take the same path: Arrow prints a float exactly.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.columns import DecimalMark
from cohorts.tables.problems import MOST_SHOWN, Problem, quoted

PADDING = " \t\r\n\0\N{NO-BREAK SPACE}\N{ZERO WIDTH NO-BREAK SPACE}"
EXCEL_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
ALWAYS_MISSING = pa.array(["?", ".", "NULL", "null", r"\N", "NaN", "nan", *EXCEL_ERRORS])
LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True, eq=False)
class Column:
    """A missing cell has the text "". `rows` has each cell's row number in the file.

    `decimal` is the decimal mark of the file as a whole, or None if nothing in it tells.
    """

    name: str
    texts: pa.Array
    codes: IntArray
    rows: IntArray
    decimal: DecimalMark | None = "."

    @classmethod
    def of(
        cls, name: str, cells: pa.ChunkedArray, rows: IntArray, decimal: DecimalMark | None = "."
    ) -> Self:
        encoded = cells.dictionary_encode().combine_chunks()
        texts = pc.utf8_trim(_as_text(encoded.dictionary), PADDING)
        codes = encoded.indices.cast(pa.int32())
        if codes.null_count:
            codes, texts = codes.fill_null(len(texts)), pa.concat_arrays([texts, pa.array([""])])
        column = cls(name, texts, codes.to_numpy(), rows, decimal)
        return column.blanked(pc.is_in(texts, ALWAYS_MISSING))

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

    def blanked(self, which: BoolArray | pa.Array) -> Self:
        return replace(self, texts=pc.if_else(which, "", self.texts))

    def without(self, missing: Collection[str]) -> Self:
        """Blanks the values that were declared missing; `99` also stands for `99.0`."""
        if not missing:
            return self
        declared = _plain(pa.array([value.strip() for value in missing]))
        return self.blanked(pc.is_in(_plain(self.texts), declared))

    def cells(self) -> pa.Array:
        return self.texts.take(self.codes)

    def problems(self, which: BoolArray, text: str, option: str = "") -> list[Problem]:
        """A problem for each of the first few texts chosen. `{}` in `text` stands for the cell."""
        chosen = np.flatnonzero(which)
        if not len(chosen):
            return []
        return [
            Problem(
                text.replace("{}", quoted(self.texts[code].as_py())),
                self.name,
                row=int(self.rows[np.argmax(self.codes == code)]),
                count=int(self.counts[code]),
                option=option,
            )
            for code in chosen[self.counts[chosen] > 0][:MOST_SHOWN]
        ]


def matching(texts: pa.Array, pattern: str) -> BoolArray:
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$", ignore_case=True)
    return found.to_numpy(zero_copy_only=False)


def without_point_zero(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(texts, r"^(-?\d+)[.,]0+$", r"\1")


def _plain(texts: pa.Array) -> pa.Array:
    return without_point_zero(pc.utf8_lower(texts))


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < np.float64(LARGEST_EXACT_FLOAT))
        in_full = pa.array(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
        values = pc.if_else(whole, in_full, values.cast(pa.string()))
    return values.cast(pa.string()).fill_null("")
