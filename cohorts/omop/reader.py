"""An extract's files as typed DuckDB tables. A cell that cannot be read stops it, by name."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

import duckdb
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress
from cohorts.columns import DateOrder
from cohorts.omop.database import script
from cohorts.omop.dialects import Source, literal, open_source
from cohorts.omop.extract import File
from cohorts.omop.schema import TABLES, Field, Type
from cohorts.tables.problems import quoted

UNREADABLE = "unreadable cell"
EXPECTED = {
    Type.ID: "a whole ID, as a spreadsheet has rounded it. Export IDs as text",
    Type.KEY: "a whole ID, as a spreadsheet has rounded it. Export IDs as text",
    Type.WHOLE: "a whole number",
    Type.NUMBER: "a number",
    Type.DATE: "a date. Write dates as 2020-01-31",
}
DAY_AND_MONTH = r"^(\d\d?)[-/](\d\d?)[-/]"


def read_tables(
    db: DuckDBPyConnection,
    files: dict[str, list[File]],
    order: DateOrder | None,
    progress: Progress,
) -> dict[str, int]:
    """Makes every table of the schema, empty where the extract lacks it. Counts the rows found."""
    db.execute(script("cells"))
    sources = {table: [_open(db, file, table) for file in files.get(table, [])] for table in TABLES}
    order = order or _date_order(db, sources)
    rows = {}
    for at, (table, fields) in enumerate(TABLES.items()):
        progress("Reading the tables", at / len(TABLES))
        nothing = Source("", "range(0)", {})
        db.execute(f"CREATE TABLE {table} AS {_Typed(nothing, fields, order).query()}")
        if sources[table]:
            rows[table] = sum(
                _Typed(each, fields, order).load(db, table) for each in sources[table]
            )
    return rows


def _open(db: DuckDBPyConnection, file: File, table: str) -> Source:
    needed = [field.columns.split() for field in TABLES[table].values() if field.needed]
    with _naming(file.name):
        source = open_source(db, file, key=needed[0][0])
    if absent := [names[0] for names in needed if source.columns.keys().isdisjoint(names)]:
        raise InputError(f"{file.name} lacks columns that it needs: {', '.join(absent)}.")
    return source


def _texts(source: Source, columns: Collection[str]) -> str:
    """SQL for the columns' cells as text, without padding, and NULL where they are blank."""
    query = source.scan
    for step in ("{place}::VARCHAR", "trimmed({name})", "filled({name})"):
        cells = [
            f"{step.format(place=source.columns[name], name=name)} AS {name}" for name in columns
        ]
        query = f"(SELECT {', '.join(cells) or 'NULL'} FROM {query})"
    return query


class _Typed:
    """The SQL that reads one file's fields."""

    def __init__(self, source: Source, fields: dict[str, Field], order: DateOrder) -> None:
        self._source, self._fields, self._order = source, fields, order
        self._types = {
            column: field.type for field in fields.values() for column in self._columns(field)
        }
        self._cells = _texts(source, self._types)

    def load(self, db: DuckDBPyConnection, table: str) -> int:
        with _naming(self._source.name):
            try:
                return int(db.execute(f"INSERT INTO {table} {self.query()}").fetchall()[0][0])
            except duckdb.InvalidInputException as error:
                if failed := re.search(rf"{UNREADABLE} (\w+)", str(error)):
                    raise self._unreadable(db, failed[1]) from None
                raise

    def query(self) -> str:
        fields = ", ".join(
            f'{self._field(each)} AS "{name}"' for name, each in self._fields.items()
        )
        any_cell = f"coalesce({', '.join([*self._types, 'NULL'])}) IS NOT NULL"
        return f"SELECT {fields} FROM {self._cells} AS cells WHERE {any_cell}"

    def _columns(self, field: Field) -> list[str]:
        return [column for column in field.columns.split() if column in self._source.columns]

    def _field(self, field: Field) -> str:
        choices = [
            f"WHEN cells.{column} IS NOT NULL THEN coalesce("
            f"{self._read(f'cells.{column}', field.type)}, error('{UNREADABLE} {column}'))"
            for column in self._columns(field)
        ]
        value = f"CASE {' '.join(choices)} END" if choices else "NULL"
        return {
            Type.KEY: f"nullif(hash(({value})::VARCHAR), hash(NULL::VARCHAR))",
            Type.ID: f"({value})::VARCHAR",
            Type.TEXT: f"coalesce(({value})::VARCHAR, '')",
            Type.WHOLE: f"coalesce(({value})::BIGINT, 0)",
            Type.NUMBER: f"({value})::DOUBLE",
            Type.DATE: f"({value})::DATE",
        }[field.type]

    def _read(self, cell: str, kind: Type) -> str:
        return {
            Type.KEY: f"as_id({cell})",
            Type.ID: f"as_id({cell})",
            Type.TEXT: cell,
            Type.WHOLE: f"as_whole({cell})",
            Type.NUMBER: f"as_number({cell}, {literal(self._source.separator)})",
            Type.DATE: f"as_date({cell}, {self._order == 'day-first'})",
        }[kind]

    def _unreadable(self, db: DuckDBPyConnection, column: str) -> InputError:
        kind = self._types[column]
        [(row, cell)] = db.sql(
            f"SELECT * FROM (SELECT row_number() OVER (), {column} AS cell FROM {self._cells}) "
            f"WHERE cell IS NOT NULL AND {self._read('cell', kind)} IS NULL LIMIT 1"
        ).fetchall()
        where = f"{self._source.name}, row {row + self._source.first_row - 1:,}, column {column}"
        return InputError(f"{where}: {quoted(cell)} is not {EXPECTED[kind]}.")


def _date_order(db: DuckDBPyConnection, sources: dict[str, list[Source]]) -> DateOrder:
    """A day past the 12th, in any table, settles how dates such as 03/04/2020 are read."""
    example = None
    for source, column in _date_columns(sources):
        cells = f"SELECT {column} AS cell FROM {_texts(source, [column])}"
        slashed = f"regexp_matches(cell, '{DAY_AND_MONTH}')"
        with _naming(source.name):
            if not db.sql(f"FROM ({cells} LIMIT 1000) WHERE {slashed}").fetchall():
                continue
            distinct = db.sql(
                f"SELECT DISTINCT cell[:10] FROM ({cells}) WHERE {slashed}"
            ).fetchall()
        for (cell,) in sorted(distinct):
            first, second = map(int, re.findall(DAY_AND_MONTH, cell)[0])
            if max(first, second) > 12:
                return "day-first" if first > 12 else "month-first"
            if first != second:
                example = f"{source.name}, column {column}: {quoted(cell)}"
    if example:
        raise InputError(
            f"{example} could have the month or the day first. Say which order the extract uses "
            "(--date-order)."
        )
    return "month-first"


def _date_columns(sources: dict[str, list[Source]]) -> Iterator[tuple[Source, str]]:
    for table, parts in sources.items():
        day = TABLES[table].get("day")
        if day and day.type is Type.DATE and parts:
            yield parts[0], next(name for name in day.columns.split() if name in parts[0].columns)


@contextmanager
def _naming(file: str) -> Iterator[None]:
    """DuckDB's own messages quote whole rows and our scratch paths."""
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
        raise InputError(_cause(file, str(error))) from None


def _cause(file: str, message: str) -> str:
    line = re.search(r"CSV Error on Line: (\d+)", message)
    where = f"{file}, line {int(line[1]):,}" if line else file
    if cells := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", message):
        return (
            f"{where}: the header has {cells[1]} cells and this row has "
            f"{'more' if int(cells[2]) > int(cells[1]) else cells[2]}. Complete or remove the row, "
            "or quote cells that hold a separator."
        )
    if "unicode" in message.lower():
        return f"{where}: the text is not UTF-8. Save the file as UTF-8."
    if "quote" in message.lower().partition("possible")[0]:
        return f"{where}: a quotation mark is not closed where its cell ends."
    return f"{where} is damaged, cut short, or mixes kinds of line end. Export it again."
