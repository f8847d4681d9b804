"""Where a reader's tables become those of `sql/schema.sql`, which documents them."""

from collections.abc import Iterator
from contextlib import contextmanager

from duckdb import DuckDBPyConnection

from cohorts.records.database import script

# The first paper's groups. A person with any other value, or none, is in a group of their own.
GROUPS = {
    "sex": ("female", "male"),
    "race": (
        "White",
        "Black or African American",
        "Asian",
        "American Indian or Alaska Native",
        "Native Hawaiian or other Pacific Islander",
    ),
    "ethnicity": ("Hispanic", "non-Hispanic"),
}


@contextmanager
def filling_schema(db: DuckDBPyConnection) -> Iterator[None]:
    """Whatever is made within goes in the namespace `raw`, apart from the builder's own tables.

    Afterward `source` has every table of the schema, as a typed view of its namesake in `raw`.
    """
    db.execute("CREATE SCHEMA source; USE source")
    db.execute(script(__file__, "schema"))
    db.execute("CREATE SCHEMA raw; USE raw")
    yield
    db.execute("USE main")
    made = _columns_by_table(db, "raw")
    for table, types in _columns_by_table(db, "source").items():
        if table in made:
            _show(db, table, types, set(made[table]))
    if db.sql("SELECT code FROM source.codes GROUP BY code HAVING count() > 1").fetchall():
        raise ValueError("The reader gave two codes one key.")


def _show(db: DuckDBPyConnection, table: str, types: dict[str, str], given: set[str]) -> None:
    if unknown := given.difference(types):
        raise ValueError(f"The schema's {table} has no column {min(unknown)}.")
    columns = ", ".join(
        f'{f"given.{name}" if name in given else "NULL"}::{kind} AS "{name}"'
        for name, kind in types.items()
    )
    db.execute(f"DROP TABLE source.{table}")
    db.execute(f"CREATE VIEW source.{table} AS SELECT {columns} FROM raw.{table} AS given")


def _columns_by_table(db: DuckDBPyConnection, namespace: str) -> dict[str, dict[str, str]]:
    found = db.execute(
        "SELECT table_name, list((column_name, data_type) ORDER BY column_index) "
        "FROM duckdb_columns() WHERE schema_name = ? GROUP BY ALL",
        [namespace],
    )
    return {table: dict(columns) for table, columns in found.fetchall()}
