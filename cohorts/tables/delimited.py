"""CSV and TSV, with any usual separator, encoding and line end, and a title above the header.

Arrow reads a regular file. Any other is first written out again, row by row, as a regular one.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import charset_normalizer
import pyarrow as pa
import pyarrow.csv

from asthma_portal.errors import InputError
from cohorts.columns import DecimalMark
from cohorts.tables import limits
from cohorts.tables.numbers import decimal_mark
from cohorts.tables.problems import MOST_SHOWN, Problem, TableError, refuse
from cohorts.tables.sheet import Sheet

Row = Sequence[str]
SEPARATORS = ",;\t|"
TOP_ROWS = 100
TOP_BYTES = 1_000_000
HEADER_FILL = 0.75
BLOCK_BYTES = 4_000_000
NOT_A_TABLE = "This file is not a table. Save it as CSV, TSV, Excel (.xlsx) or Parquet."


@dataclass(frozen=True)
class Header:
    names: Row
    row: int

    @classmethod
    def among(cls, top: Sequence[Row]) -> "Header":
        """The first row that is nearly as full as the fullest; titles and notes are not."""
        filled = [sum(bool(cell.strip()) for cell in row) for row in top]
        if not any(filled):
            raise InputError("This file is empty.")
        limits.COLUMNS.check(max(map(len, top)))
        at = next(at for at, count in enumerate(filled) if count >= HEADER_FILL * max(filled))
        return cls(top[at], at + 1)


def read_delimited(data: bytes) -> Sheet:
    data = _utf8(data)
    tops = {separator: _top(data, separator) for separator in SEPARATORS}
    separator = max(tops, key=lambda separator: _regularity(tops[separator]))
    header = Header.among(tops[separator])
    lines = data.count(b"\n") + (not data.endswith(b"\n")) - header.row
    limits.check_shape(lines, len(header.names))
    sheet = _regular(data, separator, header, lines) or read_rows(_rows(data, separator))
    return replace(sheet, decimal=_decimal(sheet, separator))


def read_rows(rows: Iterator[Row]) -> Sheet:
    """A sheet from rows of any length, numbered from 1."""
    top = list(islice(rows, TOP_ROWS))
    header = Header.among(top)
    body = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    csv.writer(body).writerows(_evened(chain(top[header.row :], rows), header))
    data = body.detach().getvalue() or b"\n"
    return Sheet.of(_parsed(data, ",", header.names), first_row=header.row + 1)


def decoded(data: bytes) -> charset_normalizer.CharsetMatch | None:
    """What is valid UTF-8 is UTF-8, however well its symbols would pass for cp1252 letters."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    fits = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=10)
    return min(fits, key=lambda text: text.encoding != "utf_8", default=None)


def _utf8(data: bytes) -> bytes:
    text = decoded(data)
    if text and (text.encoding != "utf_8" or text.bom):
        data = str(text).encode()
    if text is None or b"\0" in data[:TOP_BYTES].partition(b"\n")[0]:
        raise InputError(NOT_A_TABLE)
    return data


def _rows(data: bytes, separator: str, *, strict: bool = True) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace", newline="")
    number = 0
    try:
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            number += 1
            yield row
    except csv.Error as error:
        text = "A quotation mark is not closed where its cell ends, or the cell is far too long."
        raise TableError(Problem(text, row=number + 1)) from error


def _top(data: bytes, separator: str) -> list[Row]:
    top: list[Row] = []
    with suppress(TableError):
        top.extend(islice(_rows(data[:TOP_BYTES], separator, strict=False), TOP_ROWS))
    return top


def _regularity(rows: Sequence[Row]) -> tuple[int, int]:
    """How many rows share one width above 1, and that width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _regular(data: bytes, separator: str, header: Header, lines: int) -> Sheet | None:
    """The sheet, if each line is one full row. An open quote would swallow lines unnoticed."""
    if b'"' in data and f'{separator} "'.encode() in data:
        return None
    try:
        cells = _parsed(data, separator, header.names, skip=header.row)
    except pa.ArrowInvalid:
        return None
    return Sheet.of(cells, first_row=header.row + 1) if len(cells) == lines else None


def _parsed(data: bytes, separator: str, names: Row, skip: int = 0) -> pa.Table:
    places = [str(place) for place in range(len(names))]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=places, skip_rows=skip, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, newlines_in_values=b'"' in data
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(places, pa.string()), check_utf8=False
        ),
    )
    return cells.rename_columns(list(names))


def _evened(rows: Iterable[Row], header: Header) -> Iterator[Row]:
    """Rows cut or padded to the header's width, where that loses and invents nothing."""
    width = len(header.names)
    named = max(at for at, name in enumerate(header.names, start=1) if name.strip())
    problems: list[Problem] = []
    for number, row in enumerate(rows, start=header.row + 1):
        limits.check_shape(number - header.row, width)
        if "".join(row[width:] if len(row) >= named else row).strip():
            problems.append(_uneven(row, number, header.names[:named]))
        if len(problems) > MOST_SHOWN:
            break
        yield [*row[:width], *[""] * (width - len(row))]
    refuse(problems)


def _uneven(row: Row, number: int, names: Row) -> Problem:
    sizes = f"The header has {len(names)} cells and this row has {len(row)}"
    if len(row) > len(names):
        text = f"{sizes}. Remove what follows this column, or quote cells that hold a separator."
        return Problem(text, names[-1], number)
    return Problem(f"{sizes}. Complete or remove the row.", names[len(row)], number)


def _decimal(sheet: Sheet, separator: str) -> DecimalMark | None:
    """Semicolons are used with either mark, so there only the cells can tell."""
    top = sheet.cells.slice(0, 10 * TOP_ROWS)
    texts = pa.chunked_array([chunk for column in top.columns for chunk in column.chunks]).unique()
    return decimal_mark(texts) or (None if separator == ";" else ".")
