"""An extract's files as typed DuckDB tables. A cell that cannot be read stops it, by name."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext

import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from asthma_portal.progress import Progress
from cohorts.columns import DateOrder, DecimalMark
from cohorts.extracts.cells import define_macros
from cohorts.extracts.file_views import FileView, UnreadableCell, literal, open_view
from cohorts.extracts.finding import File
from cohorts.extracts.layout import ExtractLayout, Field, FieldType
from cohorts.records.database import in_any_order
from cohorts.tables.cells import dates, limits
from cohorts.tables.cells.numbers import EITHER_WAY
from cohorts.tables.cells.problems import Problem, TableError, quoted
from cohorts.tables.files.dialects import file_decimal

SAMPLE = 1000
PARTS_ASKED = 15
SQL_TYPES = {
    FieldType.KEY: "UBIGINT",
    FieldType.WHOLE: "BIGINT",
    FieldType.NUMBER: "DOUBLE",
    FieldType.DATE: "DATE",
}
NUMBERS = (FieldType.WHOLE, FieldType.NUMBER)
ROUNDED = "is not a whole ID, as a spreadsheet has rounded it. Export IDs as text."
WHY_UNREADABLE = {
    FieldType.ID: ROUNDED,
    FieldType.KEY: ROUNDED,
    FieldType.WHOLE: "is not a whole number.",
    FieldType.NUMBER: "is not a number.",
    FieldType.DATE: "is not a date. Write dates as 2020-01-31.",
}


def read_tables(
    db: DuckDBPyConnection,
    layout: ExtractLayout,
    files: dict[str, list[File]],
    order: DateOrder | None,
    progress: Progress,
) -> dict[str, int]:
    """Makes every table of the layout, empty where the extract lacks it. Counts the rows found."""
    define_macros(db)
    tables = layout.tables
    sources = {
        table: [_open(db, layout, file, table) for file in files.get(table, [])] for table in tables
    }
    order = order or _date_order(layout, sources)
    rows: dict[str, int] = {}
    for at, (table, fields) in enumerate(tables.items()):
        progress("Reading the tables", at / len(tables))
        empty = ", ".join(
            f'{_finished("NULL", each.type)} AS "{name}"' for name, each in fields.items()
        )
        db.execute(f"CREATE TABLE {table} AS SELECT {empty} LIMIT 0")
        for source in sources[table]:
            with _naming(source.file):
                loaded = _Typed(source, fields, order).load(table, layout.keeps_order)
                rows[table] = rows.get(table, 0) + loaded
        if "ended" in fields and any(_has_short_years(each, fields) for each in sources[table]):
            # An open end, such as 2099 or 9999, is written 31-DEC-99, and was taken for 1999.
            db.execute(
                f"UPDATE {table} SET ended = ended + INTERVAL 100 YEAR WHERE ended < day - 366"
            )
    return rows


def _open(db: DuckDBPyConnection, layout: ExtractLayout, file: File, table: str) -> FileView:
    fields = layout.tables[table].values()
    needed = [field.columns.split() for field in fields if field.needed]
    wanted = {column for field in fields for column in field.columns.split()}
    with _naming(file):
        source = open_view(
            db, file, needed[0][0], sorted(wanted), unquoted=table in layout.unquoted
        )
    if absent := [names[0] for names in needed if source.columns.keys().isdisjoint(names)]:
        hint = "" if source.columns else " Its first row must name its columns."
        raise InputError(f"{file.name} lacks columns that it needs: {', '.join(absent)}.{hint}")
    return source


def _texts(source: FileView, types: dict[str, FieldType]) -> str:
    """SQL for the columns' cells as text, without padding, and NULL where they are blank.

    Most numbers are just as DuckDB would write an integer, and need no more care. `plain_NAME` has
    those. Each step is a query of its own, as DuckDB would otherwise work it out at every use.
    """
    texts = (f"{source.columns[name]} AS {name}" for name in types)
    casts, plain, cells = ["*"], list(types), []
    for name, kind in types.items():
        filled = f"filled({name}, {'blank' if kind is FieldType.TEXT else 'no_number'}())"
        if kind in NUMBERS:
            casts.append(f"try_cast({name} AS BIGINT) AS cast_{name}")
            plain.append(f"if(cast_{name}::VARCHAR = {name}, cast_{name}, NULL) AS plain_{name}")
            cells.append(f"plain_{name}, if(plain_{name} IS NULL, {filled}, {name}) AS {name}")
        else:
            cells.append(name if kind is FieldType.JOINED else f"{filled} AS {name}")
    query = source.view
    for columns in (texts, casts, plain, cells):
        query = f"(SELECT {', '.join(columns)} FROM {query})"
    return query


def _finished(value: str, kind: FieldType) -> str:
    typed = f"({value})::{SQL_TYPES.get(kind, 'VARCHAR')}"
    return {
        FieldType.TEXT: f"coalesce({typed}, '')",
        FieldType.WHOLE: f"coalesce({typed}, 0)",
    }.get(kind, typed)


class _Typed:
    """The SQL that reads one file's fields."""

    def __init__(self, source: FileView, fields: dict[str, Field], order: DateOrder | None) -> None:
        self._source, self._fields, self._order = source, fields, order
        self._types = {
            column: field.type for field in fields.values() for column in self._columns(field)
        }
        self._cells = _texts(source, self._types)
        numbers = [column for column, kind in self._types.items() if kind is FieldType.NUMBER]
        self._mark = _decimal_mark(source, numbers) if numbers else None

    def load(self, table: str, in_order: bool) -> int:
        fields = ", ".join(map(self._field, self._fields.values()))
        any_cell = f"coalesce({', '.join(self._types)}) IS NOT NULL"
        query = f"INSERT INTO {table} SELECT {fields} FROM {self._cells} AS cells WHERE {any_cell}"
        try:
            with nullcontext() if in_order else in_any_order(self._source.db):
                return int(self._source.run(query)[0][0])
        except UnreadableCell as error:
            [column] = error.args
        row, cell = self._first_unreadable(column)
        if (dialect := self._source.unchecked) and dialect.header.may_not_be_data(cell):
            self._source.rewrite(dialect)
            return self.load(table, in_order)
        why = _why_unreadable(cell, self._types[column], self._order)
        raise TableError(Problem(f"{quoted(cell)} {why}", column, row + self._source.first_row - 1))

    def _columns(self, field: Field) -> list[str]:
        return [column for column in field.columns.split() if column in self._source.columns]

    def _field(self, field: Field) -> str:
        if field.type is FieldType.JOINED:
            cells = [each if each in self._types else "NULL" for each in field.columns.split()]
            joined = ", '|', ".join(cells)
            return f"CASE WHEN coalesce({', '.join(cells)}) IS NOT NULL THEN concat({joined}) END"
        hashed = "hash" if field.type is FieldType.KEY else ""
        choices = [
            f"WHEN cells.{column} IS NOT NULL THEN {hashed}(coalesce("
            f"{self._read(column, field.type)}, error('{UnreadableCell.MARK} {column}')))"
            for column in self._columns(field)
        ]
        return _finished(f"CASE {' '.join(choices)} END" if choices else "NULL", field.type)

    def _read(self, column: str, kind: FieldType) -> str:
        cell, mark = f"cells.{column}", literal(self._mark or "")
        as_date = "as_birthday" if column.startswith("birth") else "as_date"
        return {
            FieldType.KEY: f"as_id({cell})",
            FieldType.ID: f"as_text(as_id({cell}))",
            FieldType.TEXT: f"as_text({cell})",
            FieldType.WHOLE: f"coalesce(cells.plain_{column}, as_whole({cell}))",
            FieldType.NUMBER: f"coalesce(cells.plain_{column}, as_number({cell}, {mark}))",
            FieldType.DATE: f"{as_date}({cell}, {literal(self._order or '')})",
        }[kind]

    def _first_unreadable(self, column: str) -> tuple[int, str]:
        kinds = {each.type for each in self._fields.values() if column in self._columns(each)}
        unread = " OR ".join(f"{self._read(column, kind)} IS NULL" for kind in kinds)
        [(row, cell)] = self._source.run(
            f"SELECT #1, {column} FROM (SELECT row_number() OVER (), * FROM {self._cells}) "
            f"AS cells WHERE CASE WHEN {column} IS NOT NULL THEN {unread} END LIMIT 1"
        )
        return row, cell


def _why_unreadable(cell: str, kind: FieldType, order: DateOrder | None) -> str:
    if len(cell) > limits.LONGEST_CELL:
        return f"is longer than {limits.LONGEST_CELL:,} characters."
    if kind is FieldType.DATE and re.fullmatch(r"-?\d{1,5}(\.\d+)?|-?\d{9,13}(\.\d+)?", cell):
        return (
            "is a count of days or seconds, which SAS, Stata, R and Excel each start from another "
            "day. Write dates as 2020-01-31."
        )
    if kind is FieldType.DATE and dates.reads_either_way(cell) and not order:
        return "could have the month or the day first. Say which the extract uses (--date-order)."
    if kind is FieldType.NUMBER and re.fullmatch(EITHER_WAY, cell):
        return "could hold thousands or decimals. Export the file with commas between its cells."
    return WHY_UNREADABLE[kind]


def _decimal_mark(source: FileView, columns: Collection[str]) -> DecimalMark | None:
    """The first rows settle it. With semicolons they may not, and then later ones are asked."""
    texts = _texts(source, dict.fromkeys(columns, FieldType.NUMBER))
    cells = f"SELECT unnest([{', '.join(columns)}]) AS cell FROM {texts}"
    for which in ("true", "regexp_matches(cell, '[.,]')"):
        found = source.run(f"FROM ({cells}) WHERE {which} LIMIT {10 * SAMPLE}")
        sample = pa.array({cell for (cell,) in found if cell}, pa.string())
        if mark := file_decimal(sample, source.separator):
            return mark
    return None


def _date_order(layout: ExtractLayout, sources: dict[str, list[FileView]]) -> DateOrder | None:
    """A day past the 12th, in any table, settles how dates such as 03/04/2020 are read."""
    asked = ((table, source) for table, parts in sources.items() for source in parts[:PARTS_ASKED])
    for table, source in asked:
        for column in _date_columns(source, layout.tables[table]):
            for rows in (SAMPLE, None):
                with _naming(source.file):
                    texts = _days_like(source, column, dates.DAY_AND_MONTH, rows)
                if not texts:
                    break
                if order := dates.likely_order(texts):
                    return order
    return None


def _date_columns(source: FileView, fields: dict[str, Field]) -> list[str]:
    dated = (field for field in fields.values() if field.type is FieldType.DATE)
    return [name for field in dated for name in field.columns.split() if name in source.columns]


def _has_short_years(source: FileView, fields: dict[str, Field]) -> bool:
    columns = _date_columns(source, fields)
    return any(_days_like(source, column, dates.SHORT_YEAR, SAMPLE) for column in columns)


def _days_like(source: FileView, column: str, pattern: str, rows: int | None) -> list[str]:
    """The distinct days of this pattern in so many of the first rows, or in all."""
    day = f"without_time({column}).trim() AS day"
    days = f"SELECT {day} FROM {_texts(source, {column: FieldType.DATE})}"
    like = f"regexp_full_match(day, {literal(pattern)})"
    found = source.run(f"SELECT DISTINCT day FROM ({days} LIMIT {rows or 'NULL'}) WHERE {like}")
    return sorted(day for (day,) in found)


@contextmanager
def _naming(file: File) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None
