"""Numbers as people write them: `1,234.5`, `1.234,5`, `$12`, `40%`, `(3)`, `>60`."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, FloatArray
from cohorts.bounds import LIKE_A_BOUND, Bound
from cohorts.columns import DecimalMark
from cohorts.tables.cells.blanks import BLANK
from cohorts.tables.cells.cell_types import narrowest_integer
from cohorts.tables.cells.column import Column, matching
from cohorts.tables.cells.problems import Problem, refuse

LARGEST_COUNT = 2**24  # A model reads float32, which holds every whole number below this.
NO_NUMBER = rf"{BLANK}|n/?a|none|-+|[-+]?inf(inity)?"
_NUMBER = r"[-+]?((\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)({mark}\d*)?|{mark}\d+)(e[-+]?\d+)?"
WITH_POINT = _NUMBER.format(group=",", mark=r"\.")
WITH_COMMA = _NUMBER.format(group=r"\.", mark=",")
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
SWAPPED_MARKS = str.maketrans(",.", ".,")
FULL_WIDTH = [(chr(ord(plain) + 0xFEE0), plain) for plain in "0123456789."]
RESPELLINGS = [
    (r"[$€£]\s?|\s?[%€]$", ""),
    ("^\N{MINUS SIGN}", "-"),
    (r"^\(([\d.,]+)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"(\d)[\p{Zs}'](\d{3})\b", r"\1\2"),
    (r"(\d)[\p{Zs}'](\d{3})\b", r"\1\2"),  # Matches cannot overlap, so millions take two passes.
]


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column's distinct texts as numbers, with NaN for the missing and for the `stray` ones.

    `unsettled` marks texts such as `1,234` when nothing says which mark is the decimal one.
    `bounds` has the texts that are bounds, by position, with a point as their decimal mark.
    """

    column: Column
    values: FloatArray
    stray: BoolArray
    unsettled: BoolArray
    bounds: dict[int, str] = field(default_factory=dict)

    @property
    def bounded(self) -> BoolArray:
        return np.isin(np.arange(len(self.values)), list(self.bounds))

    @property
    def known(self) -> BoolArray:
        return ~np.isnan(self.values)

    @property
    def whole(self) -> bool:
        values = self.values[self.known]
        return not self.stray.any() and bool((values == np.floor(values)).all())

    def narrowed(self) -> Self:
        """With small integers for values, if all are counts: whole, not negative, never blank."""
        most = self.values.max()
        if not (self.whole and most < LARGEST_COUNT) or np.signbit(self.values).any():
            return self
        return replace(self, values=self.values.astype(narrowest_integer(int(most))))

    def problems(self) -> list[Problem]:
        stray = "{} is not a number. Correct it, declare it missing, or make the column a category."
        unsettled = "{} could hold thousands or decimals. Say which decimal mark the file uses."
        return [
            *self.column.problems(self.stray, stray, "--missing and --category"),
            *self.column.problems(self.unsettled, unsettled, "--decimal")[:1],
        ]

    def by_row(self) -> FloatArray:
        refuse(self.problems())
        return pa.array(self.values).take(self.column.codes).to_numpy()

    def bounds_by_row(self) -> pd.Series | None:
        """The text of each cell that is a bound; None if no cell is."""
        if not self.bounds:
            return None
        texts = pd.Series(self.bounds).reindex(range(len(self.values))).astype("category")
        return texts.take(self.column.codes).reset_index(drop=True)


def read_numbers(column: Column) -> Numbers:
    nowhere = np.zeros(len(column.texts), bool)
    if column.decimal == ".":
        with suppress(pa.ArrowInvalid):
            return Numbers(column, _floats(column.texts, column.filled), nowhere, nowhere)
    texts = _respelled(column.texts)
    unsigned = pc.utf8_trim(texts, "<>=≤≥+ ")
    mark = decimal_mark(unsigned) or column.decimal
    readable = matching(texts, WITH_COMMA if mark == "," else WITH_POINT)
    plain = pc.replace_substring(texts, "." if mark == "," else ",", "")
    values = _floats(pc.replace_substring(plain, ",", "."), readable)
    bounds = {}
    for at in np.flatnonzero(column.matches(LIKE_A_BOUND)).tolist():
        text = column.texts[at].as_py().translate(SWAPPED_MARKS if mark == "," else {})
        if bound := Bound.of(text):
            bounds[at], values[at], readable[at] = text, bound.value, True
    return Numbers(
        column,
        values,
        stray=~readable & ~column.matches(NO_NUMBER),
        unsettled=nowhere if mark else matching(unsigned, EITHER_WAY),
        bounds=bounds,
    )


def decimal_mark(texts: pa.Array) -> DecimalMark | None:
    """The mark that more of the texts can only be read with; None if they do not tell."""
    points, commas = matching(texts, WITH_POINT).sum(), matching(texts, WITH_COMMA).sum()
    if points == commas:
        return None
    return "." if points > commas else ","


def _respelled(texts: pa.Array) -> pa.Array:
    is_ascii = pc.all(pc.string_is_ascii(texts)).as_py()
    for pattern, replacement in RESPELLINGS if is_ascii else FULL_WIDTH + RESPELLINGS:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts


def _floats(texts: pa.Array, readable: BoolArray) -> FloatArray:
    values = pc.if_else(readable, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return np.where(np.isfinite(values), values, np.nan)
