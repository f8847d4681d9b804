"""Any table file as a sheet. The format is told by the first bytes, never by the name."""

import gzip
import io
import zipfile
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError

from asthma_portal.errors import InputError
from cohorts.tables import limits
from cohorts.tables.delimited import read_delimited
from cohorts.tables.sheet import Sheet
from cohorts.tables.workbooks import read_workbook

GZIP = b"\x1f\x8b"
PARQUET = b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException, CalamineError)


def read_file(path: Path) -> bytes:
    try:
        limits.FILE_MB.check(path.stat().st_size / limits.MB)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_sheet(data: bytes) -> Sheet:
    try:
        if data.startswith(GZIP):
            data = _unpacked(data)
        if data.startswith(PARQUET):
            return _read_parquet(data)
        return read_workbook(data) if data.startswith(WORKBOOKS) else read_delimited(data)
    except DAMAGE as error:
        text = "This file is damaged, cut short or locked with a password. Export it again."
        raise InputError(text) from error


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
    return Sheet.of(pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths).read())
