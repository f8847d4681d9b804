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
    with scratch_folder() as folder:
        config: dict[str, str | bool | int | float | list[str]] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": MEMORY,
            "temp_directory": f"{folder}/spill",
        }
        with duckdb.connect(config=config) as db:
            db.execute("SET enable_progress_bar = false")
            db.execute("SET TimeZone = 'UTC'")
            yield db, folder


def script(module_file: str, name: str) -> str:
    """The text of a script in the folder `sql` beside a module."""
    return (Path(module_file).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
