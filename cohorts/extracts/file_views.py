"""One file as a DuckDB view of its cells. The dialect is stated, as guessing it loses rows."""

import codecs
import csv
import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.extracts.finding import File
from cohorts.tables.cells.blanks import PADDING
from cohorts.tables.cells.names import name_key
from cohorts.tables.cells.problems import quoted, refuse
from cohorts.tables.cells.sheet import NoRows
from cohorts.tables.files.dialects import TOP_BYTES, Dialect, Separated, decoded
from cohorts.tables.files.opening import DAMAGED, PARQUET, is_text, read_file, read_sheet

GAVE_UP = (
    duckdb.InvalidInputException,
    duckdb.IOException,
    duckdb.ConversionException,
    duckdb.NotImplementedException,
)
# DuckDB's own buffer is 16 of its longest lines, and it fills one even to look at the first rows.
LONGEST_LINE = 2_000_000
BUFFER_BYTES = 2 * LONGEST_LINE


class UnreadableCell(Exception):
    """Raised by a query that calls `error('unreadable cell COLUMN')`."""

    MARK = "unreadable cell"


@dataclass
class FileView:
    """`columns` has the SQL for the text of each column of `view`, by the name that was asked for.

    `unchecked` is the dialect of a text file that DuckDB is trusted with until it gives up.
    """

    db: DuckDBPyConnection
    file: File
    columns: dict[str, str]
    first_row: int = 1
    separator: str = ","
    unchecked: Dialect | None = None

    @property
    def view(self) -> str:
        return f"file_{self.file.path.name}"

    def run(self, query: str) -> list[tuple[Any, ...]]:
        """DuckDB's own messages are never passed on: they quote whole rows."""
        try:
            return self.db.execute(query).fetchall()
        except GAVE_UP as error:
            if cell := re.match(rf"[\w ]+: {UnreadableCell.MARK} (\w+)$", str(error)):
                raise UnreadableCell(cell[1]) from None
            if not self.unchecked:
                raise InputError(DAMAGED) from None
        self.rewrite(self.unchecked)
        return self.run(query)

    def rewrite(self, dialect: Dialect) -> None:
        """Writes the file out again as a regular one, a row at a time, by the rules of tables."""
        path = self.file.path.with_suffix(".regular")
        try:
            with (
                self.file.path.open(encoding=_encoding(self.file.path), newline="") as lines,
                path.open("w", encoding="utf-8", newline="") as copy,
            ):
                csv.writer(copy, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
                    dialect.body(lines)
                )
        except UnicodeError:
            raise InputError("The text is in more than one encoding. Save it as UTF-8.") from None
        self.unchecked = None
        self.show(_read_csv(path, Separated(","), len(dialect.header.names), skip=0))

    def show(self, scan: str) -> None:
        self.run(f"CREATE OR REPLACE VIEW {self.view} AS FROM {scan}")


def open_view(
    db: DuckDBPyConnection, file: File, key: str, wanted: Collection[str], *, unquoted: bool
) -> FileView:
    """`key` is a column that the table must have, by which its header is told from a title.

    With `unquoted`, a quote between tabs is only a character, unless the header is quoted too.
    """
    with file.path.open("rb") as data:
        top = data.read(TOP_BYTES)
    source = FileView(db, file, {})
    if top.startswith(PARQUET):
        found = _parquet(source)
    else:
        found = _text(source, top, key, unquoted) if is_text(top) else _other(source, key, wanted)
    partition = {name_key(name): literal(value) for name, value in file.partition.items()}
    for name in wanted:
        same = [cells for given, cells in found if name_key(given.strip(PADDING)) == name_key(name)]
        if len(same) > 1:
            raise InputError(f"{len(same)} columns are named {quoted(name)}. Keep one.")
        if cells := (same[0] if same else partition.get(name_key(name))):
            source.columns[name] = cells
    return source


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _text(source: FileView, top: bytes, key: str, unquoted: bool) -> list[tuple[str, str]]:
    text = decoded(_whole_lines(top))
    dialect = Dialect.of(str(text), having=[key])
    names, cells = dialect.header.names, dialect.cells
    if unquoted and cells == Separated("\t") and not str(text).startswith('"'):
        dialect = replace(dialect, cells=(cells := Separated("\t", quoted=False)))
    source.first_row, source.separator = dialect.header.row + 1, cells.separator
    if dialect.regular and isinstance(cells, Separated):
        path = source.file.path
        if text.encoding != "utf_8":
            path = _as_utf8(path, text.encoding)
        source.unchecked = dialect
        source.show(_read_csv(path, cells, len(names), skip=dialect.header.row))
    else:
        source.rewrite(dialect)
    return [(name, f"c{at}") for at, name in enumerate(names)]


def _read_csv(path: Path, cells: Separated, width: int, skip: int) -> str:
    quote = literal('"' if cells.quoted else "")
    columns = ", ".join(f"c{at}: 'VARCHAR'" for at in range(width))
    return (
        f"read_csv({literal(str(path))}, auto_detect = false, header = false, skip = {skip}, "
        f"delim = {literal(cells.separator)}, quote = {quote}, escape = {quote}, "
        f"buffer_size = {BUFFER_BYTES}, max_line_size = {LONGEST_LINE}, columns = {{{columns}}})"
    )


def _whole_lines(top: bytes) -> bytes:
    end = max(top.rfind(b"\n"), top.rfind(b"\r")) + 1
    if len(top) < TOP_BYTES or not end:
        return top
    return top[: end + end % 2] if top.startswith(codecs.BOM_UTF16_LE) else top[:end]


def _encoding(path: Path) -> str:
    """That of the first stretch of the file that is not plain ASCII."""
    with path.open("rb") as data:
        while (block := data.read(TOP_BYTES)).isascii() and block:
            pass
        encoding = decoded(_whole_lines(block)).encoding
    return "utf_8_sig" if encoding == "utf_8" else encoding


def _as_utf8(path: Path, encoding: str) -> Path:
    copy = path.with_suffix(".utf8")
    with (
        path.open(encoding=encoding, errors="replace") as text,
        copy.open("w", encoding="utf-8") as written,
    ):
        shutil.copyfileobj(text, written)
    return copy


def _parquet(source: FileView) -> list[tuple[str, str]]:
    try:
        schema = pq.read_schema(source.file.path)
    except (OSError, pa.ArrowException):
        raise InputError(DAMAGED) from None
    source.show(f"read_parquet({literal(str(source.file.path))})")
    return _as_text(schema)


def _other(source: FileView, key: str, wanted: Collection[str]) -> list[tuple[str, str]]:
    """Workbooks and the files of statistical packages cannot be streamed, and are read whole."""
    try:
        sheet = read_sheet(read_file(source.file.path), having=[key], labels=False)
    except NoRows:
        cells = pa.table(dict.fromkeys(wanted, pa.array([], pa.string())))
    else:
        refuse([sheet.names.no_such(name) for name in wanted if sheet.names.why_left_out(name)])
        cells, source.first_row = sheet.cells, int(sheet.rows[0])
    pq.write_table(cells, path := source.file.path.with_suffix(".parquet"))
    source.show(f"read_parquet({literal(str(path))})")
    return _as_text(cells.schema)


def _as_text(schema: pa.Schema) -> list[tuple[str, str]]:
    return [(each.name, _cast(f"#{at}", each.type)) for at, each in enumerate(schema, start=1)]


def _cast(column: str, kind: pa.DataType) -> str:
    """A time is told in the zone that the file gives it, never in this machine's."""
    if pa.types.is_timestamp(kind) and kind.tz not in (None, "UTC"):
        column = f"timezone({literal(re.sub('^(?=[-+])', 'UTC', kind.tz))}, {column})"
    if pa.types.is_decimal(kind) and kind.scale > 0:
        return f"rtrim(rtrim({column}::VARCHAR, '0'), '.')"
    return f"{column}::VARCHAR"
