"""Any table file as a sheet. The format is told by the first bytes, never by the name."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import ParseError

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits
from cohorts.tables.cells.sheet import NoRows, Sheet
from cohorts.tables.files import statistical
from cohorts.tables.files.delimited import read_delimited
from cohorts.tables.files.parts import folder_of, is_bookkeeping, joined, partition_of
from cohorts.tables.files.workbooks import read_workbook

SIGNATURE_BYTES = 100
GZIP = b"\x1f\x8b"
PARQUET = b"PAR1"
ZIP = b"PK\x03\x04"
OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
PART = re.compile(r"(part|data)[-_.]?\d.*|[\d_]+(\..*)?|[\da-f]{32}-\d+\..*")
DAMAGE = (
    *(OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException),
    *(CalamineError, ParseError, *statistical.DAMAGE),
)
DAMAGED = "This file is damaged, cut short or locked with a password. Export it again."
NOT_ONE_TABLE = (
    "This zip or folder is not one table, the parts of one, or an Excel (.xlsx) workbook. "
    "Give the table's own file. FHIR, claims and other records have their own import."
)


def read_file(path: Path) -> bytes:
    """A file's bytes. A folder, such as Spark writes for one table, comes as a zip."""
    with _reading(path):
        if path.is_dir():
            return _zipped(path)
        limits.FILE_MB.check(path.stat().st_size / limits.MB)
        return path.read_bytes()


def read_sheet(
    data: bytes, sheet: str | None = None, having: Sequence[str] = (), *, labels: bool = True
) -> Sheet:
    """Reads a table file of any format. `sheet` names a workbook's sheet.

    `having` names columns that are expected, which tell the sheet and the header from others.

    `labels` is whether the codes of a Stata or SPSS file are read as their labels.
    """
    read = partial(_read_single, sheet=sheet, having=having, labels=labels)
    with _undamaged():
        if data.startswith(GZIP):
            data = _unpacked(data)
        if data.startswith(ZIP):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if "xl/workbook.xml" not in archive.namelist():
                return _read_parts(archive, read)
        return read(data)


def open_sheet(path: Path, sheet: str | None = None, having: Sequence[str] = ()) -> Sheet:
    """As `read_sheet`, from the disk. A text file is never in memory as a whole."""
    with _reading(path):
        if path.is_file():
            limits.FILE_MB.check(path.stat().st_size / limits.MB)
            with path.open("rb") as file:
                if is_text(start := file.read(SIGNATURE_BYTES)) and not start.startswith(GZIP):
                    with _undamaged():
                        return read_delimited(file, having)
    return read_sheet(read_file(path), sheet, having)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(DAMAGED) from error


def is_text(data: bytes) -> bool:
    return not (data.startswith((PARQUET, ZIP, OLD_WORKBOOK)) or statistical.reader_of(data))


def _read_single(data: bytes, sheet: str | None, having: Sequence[str], *, labels: bool) -> Sheet:
    if data.startswith(PARQUET):
        return _read_parquet(data)
    if read := statistical.reader_of(data):
        return statistical.read_statistical(data, read, labels=labels)
    if is_text(data):
        return read_delimited(io.BytesIO(data), having)
    return read_workbook(data, sheet, having)


def _zipped(folder: Path) -> bytes:
    paths = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*")}
    sizes = {name: path.stat().st_size for name, path in paths.items() if path.is_file()}
    limits.FILE_MB.check(sum(sizes.values()) / limits.MB)
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in _parts(sizes):
            archive.writestr(zipfile.ZipInfo(name), paths[name].read_bytes())
    return data.getvalue()


def _parts(sizes: dict[str, int]) -> list[str]:
    paths = {name: PurePosixPath(name) for name in sorted(sizes) if sizes[name]}
    parts = {name: path for name, path in paths.items() if not is_bookkeeping(path)}
    together = len({folder_of(path) for path in parts.values()}) == 1
    numbered = all(PART.fullmatch(path.name) or partition_of(path) for path in parts.values())
    if len(parts) != 1 and not (together and numbered):
        raise InputError(NOT_ONE_TABLE)
    return list(parts)


def _read_parts(archive: zipfile.ZipFile, read: Callable[[bytes], Sheet]) -> Sheet:
    """One sheet from a zip of parts, with rows numbered in the order of the parts' names."""
    if any(each.flag_bits & 1 for each in archive.infolist()):
        raise InputError(DAMAGED)
    sizes = {each.filename: each.file_size for each in archive.infolist()}
    unpacked, sheets = sum(sizes.values()), []
    for name in _parts(sizes):
        limits.UNPACKED_MB.check(unpacked / limits.MB)
        if (data := archive.read(name)).startswith(GZIP):
            data = _unpacked(data)
            unpacked += len(data)
        with suppress(NoRows):
            sheets.append((name, read(data)))
        limits.CELLS.check(sum(len(each.rows) * each.cells.num_columns for _, each in sheets))
    return joined(sheets)


def _unpacked(data: bytes) -> bytes:
    unpacked = io.BytesIO()
    with gzip.open(io.BytesIO(data)) as file:
        while block := file.read(16 * limits.MB):
            unpacked.write(block)
            limits.UNPACKED_MB.check(unpacked.tell() / limits.MB)
    return unpacked.getvalue()


def _read_parquet(data: bytes) -> Sheet:
    about = pq.read_metadata(pa.BufferReader(data))
    limits.check_shape(about.num_rows, about.num_columns)
    sizes = (about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    limits.UNPACKED_MB.check(sum(sizes) / limits.MB)
    paths = [about.schema.column(at).path for at in range(about.num_columns)]
    # In nanoseconds, the default for Spark's INT96 times, the year 9999 would overflow unnoticed.
    file = pq.ParquetFile(
        pa.BufferReader(data), read_dictionary=paths, coerce_int96_timestamp_unit="ms"
    )
    return Sheet.of(file.read())
