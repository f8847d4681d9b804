"""Adding very many rows to a table, several times quicker than `bulk_create` can."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from django.db import connection, models

VALUES_IN_A_STATEMENT = 32_000  # SQLite takes 32,766.

ColumnValues = Mapping[str, Sequence[object]]
Source = tuple[str, list[Any]]


def insert_columns(
    model: type[models.Model], columns: ColumnValues, *, skip_known: bool = False
) -> None:
    """Add rows from each column's values, which must be as the database takes them.

    `skip_known` passes over the rows that a unique constraint refuses. There is no transaction,
    so that another's write waits for one statement at most.
    """
    quote = connection.ops.quote_name
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    ending = "ON CONFLICT DO NOTHING" if skip_known else ""
    is_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        for source, values in [_as_arrays(model, columns)] if is_postgresql else _as_rows(columns):
            cursor.execute(f"{into} {source} {ending}", values)


def _as_rows(columns: ColumnValues) -> Iterator[Source]:
    rows, row = zip(*columns.values(), strict=True), f"({','.join(['%s'] * len(columns))})"
    while batch := list(islice(rows, VALUES_IN_A_STATEMENT // len(columns))):
        yield f"VALUES {','.join([row] * len(batch))}", list(chain.from_iterable(batch))


def _as_arrays(model: type[models.Model], columns: ColumnValues) -> Source:
    """psycopg is slow with many parameters. Types lose their lengths, which a cast would cut to."""
    types = {field.column: str(field.db_type(connection)) for field in model._meta.fields}
    arrays = ", ".join(f"%s::{types[name].partition('(')[0]}[]" for name in columns)
    return f"SELECT * FROM unnest({arrays})", list(map(list, columns.values()))
