"""The flat row that a resource becomes, and the Parquet files in which rows wait."""

from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from pathlib import Path

import msgspec
from duckdb import DuckDBPyConnection

from cohorts.records.database import script


class Inner(msgspec.Struct, omit_defaults=True, gc=False):
    """One of several things within a resource: a diagnosis, a reading, an earlier class, a link."""

    role: str
    target: str | None = None
    concept: int | None = None
    qualifier: int | None = None
    value: float | None = None
    unit: int | None = None
    day: date | None = None
    rule: int | None = None


class FlatRow(msgspec.Struct, omit_defaults=True, gc=False):
    """One version of one resource. `kind` is its type, or else 'withdrawn' or 'deleted'.

    `key` and all references are as `references.key_of` spells them, and `aliases` are other keys
    that it may be referred to by. `concept`, `qualifier` and `unit` are numbers of `Concepts`.
    `target` is a Medication, a payer or a wider Encounter, and `request` the order behind a dose.
    `flag` marks an active Patient, a listed problem, or an Encounter with a vague date.
    Its sequences are tuples, which the garbage collector soon learns to pass over.
    """

    kind: str = ""
    key: str = ""
    aliases: tuple[str, ...] = ()
    serial: int = 0
    export: int = 0
    file: int = 0
    line: int = 0
    updated: str = ""
    person: str | None = None
    visit: str | None = None
    target: str | None = None
    request: str | None = None
    provider: str | None = None
    site: str | None = None
    day: date | None = None
    ended: date | None = None
    concept: int | None = None
    qualifier: int | None = None
    value: float | None = None
    supply: float | None = None
    refills: float | None = None
    flag: bool = False
    texts: dict[str, str] | None = None
    items: tuple[Inner, ...] = ()


class RowFiles:
    """One batch is written while the next is read, so memory holds two at most."""

    def __init__(self, db: DuckDBPyConnection, folder: Path, thread: ThreadPoolExecutor) -> None:
        folder.mkdir()
        self._db, self._folder, self._thread = db, folder, thread
        self.waiting: list[FlatRow] = []
        self._writing: Future[None] | None = None
        self._batches = 0

    def finish(self) -> None:
        """Makes the view `versions`."""
        self.send()
        self._wait()
        files = [str(self._folder / f"{at}.parquet") for at in range(self._batches)]
        self._db.read_parquet(files).create_view("versions")

    def send(self) -> None:
        lines = msgspec.json.Encoder().encode_lines(self.waiting)
        self._wait()
        self._writing = self._thread.submit(self._write, lines, self._batches)
        self.waiting, self._batches = [], self._batches + 1

    def _wait(self) -> None:
        if self._writing:
            self._writing.result()

    def _write(self, lines: bytes, batch: int) -> None:
        path = self._folder / "batch.ndjson"
        path.write_bytes(lines)
        with self._db.cursor() as db:
            db.execute("SET VARIABLE batch = ?", [str(path)])
            db.execute("SET VARIABLE bytes = ?", [len(lines) + 1])
            db.sql(script(__file__, "batch")).write_parquet(str(self._folder / f"{batch}.parquet"))
