"""Adding very many rows to a table, several times quicker than `bulk_create` can."""

from collections.abc import Mapping, Sequence
from itertools import chain, islice

from django.db import connection, models, transaction

VALUES_IN_A_STATEMENT = 30_000  # SQLite takes 32,766.


@transaction.atomic
def insert_columns(
    model: type[models.Model], columns: Mapping[str, Sequence[object]], *, skip_known: bool = False
) -> None:
    """Add rows from each column's values, which must be as the database takes them.

    `skip_known` passes over the rows that a unique constraint refuses.
    """
    quote, rows = connection.ops.quote_name, zip(*columns.values(), strict=True)
    into = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    row = f"({','.join(['%s'] * len(columns))})"
    ending = "ON CONFLICT DO NOTHING" if skip_known else ""
    with connection.cursor() as cursor:
        while batch := list(islice(rows, VALUES_IN_A_STATEMENT // len(columns))):
            statement = f"{into} VALUES {','.join([row] * len(batch))} {ending}"
            cursor.execute(statement, list(chain.from_iterable(batch)))
