"""A text file as a sheet. Arrow reads a regular file; any other is first written out as one.

Both are read a batch at a time, and only each column's distinct texts and their codes are kept.
"""

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cohorts.tables.cells import limits
from cohorts.tables.cells.blanks import PADDING
from cohorts.tables.cells.cell_types import narrowest_integer, without_dictionary
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.dialects import TOP_BYTES, Dialect, decoded, file_decimal, has_odd_quotes
from cohorts.tables.files.headers import NOT_DATA, TOP_ROWS, Header, Row

BATCH_BYTES = 31_000_000
BLOCK_BYTES = 4_000_000
CODED_TEXT = pa.dictionary(pa.int32(), pa.string())

Batch = list[pa.DictionaryArray]


def read_delimited(file: BinaryIO, having: Sequence[str] = ()) -> Sheet:
    file = _as_utf8(file)
    dialect = Dialect.of(_rewound(file).read(TOP_BYTES).decode(errors="ignore"), having)
    count = sum(data.count(b"\n") + (not data.endswith(b"\n")) for data in _batches(file))
    count -= dialect.header.row
    limits.check_shape(count, len(dialect.header.names))
    sheet = _regular(file, dialect, count) or _irregular(file, dialect)
    top = sheet.cells.slice(0, 10 * TOP_ROWS)
    chunks = [chunk for column in top.columns for chunk in without_dictionary(column).chunks]
    texts = pa.chunked_array(chunks, pa.string()).unique()
    return replace(sheet, decimal=file_decimal(texts, dialect.cells.separator))


def read_rows(rows: Iterator[Row], having: Sequence[str] = ()) -> Sheet:
    """A sheet from rows of any length, numbered from 1."""
    top = list(islice(rows, TOP_ROWS))
    header = Header.among(top, having)
    return _rewritten(header, header.fit_rows(chain(top[header.row :], rows)))


def _rewound(file: BinaryIO) -> BinaryIO:
    """The file at its start, past any byte order mark."""
    file.seek(0)
    if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
        file.seek(0)
    return file


def _batches(file: BinaryIO) -> Iterator[bytes]:
    """All of a file, in whole lines."""
    _rewound(file)
    while data := file.read(BATCH_BYTES):
        yield data + file.readline()


def _as_utf8(file: BinaryIO) -> BinaryIO:
    """The file itself or, if it has another encoding, a copy in memory."""
    try:
        for data in _batches(file):
            data.decode()
    except UnicodeDecodeError:
        file.seek(0)
        return io.BytesIO(str(decoded(file.read())).encode())
    return file


def _regular(file: BinaryIO, dialect: Dialect, lines: int) -> Sheet | None:
    """The sheet, if each line is one full row. An open quote would swallow lines unnoticed."""
    header, separator = dialect.header, dialect.cells.separator
    if not dialect.regular or not separator.isascii():
        return None
    batches: list[Batch] = []
    for data in _batches(file):
        if has_odd_quotes(data, separator) or (batches and _ends_in_quotes(batches[-1])):
            return None
        try:
            batches.append(_parsed(data, separator, header, skip=0 if batches else header.row))
        except pa.ArrowInvalid:
            return None
    cells = _joined(batches, header)
    if len(cells) != lines or _may_not_be_data(cells[0].chunk(0).dictionary, header.names[0]):
        return None
    return Sheet.of(cells, first_row=header.row + 1)


def _ends_in_quotes(batch: Batch) -> bool:
    return any(cell.endswith("\n") for cell in batch[-1][-1:].to_pylist())


def _may_not_be_data(first_cells: pa.Array, name: str) -> bool:
    texts = pc.utf8_trim(first_cells, PADDING)
    printed = pc.match_substring_regex(texts, f"^(?:{NOT_DATA.pattern})$")
    return bool(pc.any(pc.or_(printed, pc.equal(texts, name.strip(PADDING)))).as_py())


def _irregular(file: BinaryIO, dialect: Dialect) -> Sheet:
    texts = (io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="") for data in _batches(file))
    return _rewritten(dialect.header, dialect.body(chain.from_iterable(texts)))


def _rewritten(header: Header, rows: Iterator[Row]) -> Sheet:
    batches = [_parsed(data, ",", header) for data in _written(rows)]
    cells = _joined(batches or [_parsed(b"\n", ",", header)], header)
    return Sheet.of(cells, first_row=header.row + 1)


def _written(rows: Iterator[Row]) -> Iterator[bytes]:
    """Batches of whole rows, as regular CSV."""
    writer, size = csv.writer(text := io.StringIO(newline="")), 0
    for count, row in enumerate(rows, start=1):
        limits.check_shape(count, len(row))
        size += writer.writerow(row)
        if size >= BATCH_BYTES:
            yield text.getvalue().encode()
            writer, size = csv.writer(text := io.StringIO(newline="")), 0
    if size:
        yield text.getvalue().encode()


def _parsed(data: bytes, separator: str, header: Header, skip: int = 0) -> Batch:
    places = [str(place) for place in range(len(header.names))]
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=places, skip_rows=skip, block_size=BLOCK_BYTES),
        pyarrow.csv.ParseOptions(
            delimiter=separator, ignore_empty_lines=False, newlines_in_values=b'"' in data
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(places, CODED_TEXT), check_utf8=False
        ),
    )
    return [_coded(column.chunks) for column in cells.columns]


def _joined(batches: list[Batch], header: Header) -> pa.Table:
    return pa.table([_coded(parts) for parts in zip(*batches, strict=True)], list(header.names))


def _coded(parts: Iterable[pa.DictionaryArray]) -> pa.DictionaryArray:
    """The parts of a column as one, with codes as narrow as its distinct texts allow."""
    whole = pa.chunked_array([part.cast(CODED_TEXT) for part in parts], CODED_TEXT).combine_chunks()
    code = pa.from_numpy_dtype(narrowest_integer(len(whole.dictionary)))
    return whole.cast(pa.dictionary(code, pa.string()))
