"""One file as a DuckDB view of text columns. The dialect is stated, as guessing it loses rows."""

import csv
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.omop.extract import File
from cohorts.tables.blanks import PADDING
from cohorts.tables.dialects import SEPARATORS, TOP_BYTES, decoded
from cohorts.tables.files import PARQUET
from cohorts.tables.headers import TOP_ROWS
from cohorts.tables.limits import COLUMNS


@dataclass(frozen=True)
class Source:
    """`scan` is SQL for the file's rows, and `columns` the SQL for each column by its CDM name."""

    name: str
    scan: str
    columns: dict[str, str]
    first_row: int = 1
    separator: str = ","


def open_source(db: DuckDBPyConnection, file: File, key: str) -> Source:
    """`key` is a column that the table must have, by which its header is told from a title."""
    with file.path.open("rb") as data:
        top = data.read(TOP_BYTES)
    if not top.startswith(PARQUET):
        return _delimited(file, top, key)
    scan = f"read_parquet({literal(str(file.path))})"
    return Source(file.name, scan, _by_position(file, db.sql(f"FROM {scan}").columns))


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _delimited(file: File, top: bytes, key: str) -> Source:
    path, lines = _as_utf8(file, top)
    skipped, separator, names = _header(file, lines, key)
    # The vocabulary is published with tabs and no quoting, and its names hold stray quotes.
    unquoted = separator == "\t" and key == "concept_id" and '"' not in lines[skipped]
    quote = literal("" if unquoted else '"')
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(len(names)))
    scan = (
        f"read_csv({literal(str(path))}, auto_detect = false, header = true, skip = {skipped}, "
        f"delim = {literal(separator)}, quote = {quote}, escape = {quote}, columns = {{{columns}}})"
    )
    return Source(file.name, scan, _by_position(file, names), skipped + 2, separator)


def _as_utf8(file: File, top: bytes) -> tuple[Path, list[str]]:
    whole = top if len(top) < TOP_BYTES else top[: top.rfind(b"\n") // 2 * 2]
    found = decoded(whole)
    if found is None:
        raise InputError(f"{file.name} is not a table. Save it as CSV or Parquet.")
    path = file.path
    if found.encoding != "utf_8":
        path = path.with_suffix(".utf8")
        with (
            file.path.open(encoding=found.encoding, errors="replace") as text,
            path.open("w", encoding="utf-8") as copy,
        ):
            shutil.copyfileobj(text, copy)
    return path, re.split(r"\r\n?|\n", str(found), maxsplit=TOP_ROWS)[:TOP_ROWS]


def _header(file: File, lines: list[str], key: str) -> tuple[int, str, list[str]]:
    for skipped, line in enumerate(lines):
        separator = max(SEPARATORS, key=line.count)
        COLUMNS.check(line.count(separator))
        names = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
        if key in map(_plain, names):
            return skipped, separator, names
    raise InputError(f"{file.name} has no header row with the column {key}.")


def _by_position(file: File, names: list[str]) -> dict[str, str]:
    plain = [_plain(name) for name in names]
    if repeated := [name for name in plain if name and plain.count(name) > 1]:
        raise InputError(f"{file.name} has two columns named {repeated[0]}.")
    return {name: f"#{at}" for at, name in enumerate(plain, start=1)}


def _plain(name: str) -> str:
    return re.sub(r"[ -]", "_", name.strip(PADDING + '"').lower())
