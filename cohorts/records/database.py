"""A private DuckDB database that downloads nothing, and spills to disk past its memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from asthma_portal.process.scratch import scratch_folder

MEMORY = "2GB"


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """The database, and a folder for unpacked files. Both are gone afterward."""
    with (
        scratch_folder() as folder,
        _connected(memory_limit=MEMORY, temp_directory=f"{folder}/spill") as db,
    ):
        yield db, folder


def memory_database() -> duckdb.DuckDBPyConnection:
    """One for a batch, which takes one thread and writes no file."""
    return _connected(threads=1, temp_directory="")


@contextmanager
def in_any_order(db: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """Only ORDER BY orders rows within the block, which spares DuckDB a copy of each new table."""
    db.execute("SET preserve_insertion_order = false")
    try:
        yield
    finally:
        db.execute("RESET preserve_insertion_order")


def _connected(**settings: str | int) -> duckdb.DuckDBPyConnection:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    db = duckdb.connect(config={**offline, **settings})
    db.execute("SET enable_progress_bar = false")
    db.execute("SET checkpoint_threshold = '1TB'")  # Or it stops to compress short-lived tables.
    db.execute("SET TimeZone = 'UTC'")
    return db


def script(module_file: str, name: str) -> str:
    """The text of a script in the folder `sql` beside a module."""
    return (Path(module_file).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
