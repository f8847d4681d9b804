"""A text file as a sheet. Arrow reads a regular file; any other is first written out as one."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cohorts.tables.cells import limits
from cohorts.tables.cells.blanks import PADDING
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.dialects import TOP_BYTES, Dialect, decoded, file_decimal, has_odd_quotes
from cohorts.tables.files.headers import NOT_DATA, TOP_ROWS, Header, Row

BLOCK_BYTES = 4_000_000


def read_delimited(data: bytes, having: Sequence[str] = ()) -> Sheet:
    text = decoded(data)
    if text.encoding != "utf_8" or text.bom:
        data = str(text).encode()
    dialect = Dialect.of(data[:TOP_BYTES].decode(errors="ignore"), having)
    count = data.count(b"\n") + (not data.endswith(b"\n")) - dialect.header.row
    limits.check_shape(count, len(dialect.header.names))
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", errors="replace", newline="")
    sheet = _regular(data, dialect, count) or _rewritten(dialect.header, dialect.body(lines))
    top = sheet.cells.slice(0, 10 * TOP_ROWS)
    chunks = [chunk for column in top.columns for chunk in column.chunks]
    texts = pa.chunked_array(chunks, pa.string()).unique()
    return replace(sheet, decimal=file_decimal(texts, dialect.cells.separator))


def read_rows(rows: Iterator[Row], having: Sequence[str] = ()) -> Sheet:
    """A sheet from rows of any length, numbered from 1."""
    top = list(islice(rows, TOP_ROWS))
    header = Header.among(top, having)
    return _rewritten(header, header.fit_rows(chain(top[header.row :], rows)))


def _rewritten(header: Header, rows: Iterator[Row]) -> Sheet:
    body = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(body)
    for count, row in enumerate(rows, start=1):
        limits.check_shape(count, len(row))
        writer.writerow(row)
    data = body.detach().getvalue() or b"\n"
    return Sheet.of(_parsed(data, ",", header.names), first_row=header.row + 1)


def _regular(data: bytes, dialect: Dialect, lines: int) -> Sheet | None:
    """The sheet, if each line is one full row. An open quote would swallow lines unnoticed."""
    header, separator = dialect.header, dialect.cells.separator
    if not dialect.regular or not separator.isascii() or has_odd_quotes(data, separator):
        return None
    try:
        cells = _parsed(data, separator, header.names, skip=header.row)
    except pa.ArrowInvalid:
        return None
    if len(cells) != lines or _may_not_be_data(cells[0], header.names[0]):
        return None
    return Sheet.of(cells, first_row=header.row + 1)


def _may_not_be_data(first_cells: pa.ChunkedArray, name: str) -> bool:
    texts = pc.utf8_trim(first_cells, PADDING)
    printed = pc.match_substring_regex(texts, f"^(?:{NOT_DATA.pattern})$")
    return bool(pc.any(pc.or_(printed, pc.equal(texts, name.strip(PADDING)))).as_py())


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
