"""Batches of patients, and the features of each. A batch needs nothing outside itself.

A batch and its result are bytes, so that any process on any machine can turn one into the other.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from cohorts.records.building import computing
from cohorts.records.condition import Condition
from cohorts.records.database import memory_database, script
from cohorts.records.packets import packed, unpacked
from cohorts.records.record_file import RECORDS, About, records_part

PATIENTS_PER_BATCH = 12_500
DIVIDED = {
    "patient_years": "row, id, year, since, index_date",
    "visits": "day, ended, began, meaning, provider, site, ed, stay, diagnosed_on, principal_on",
    "events": "day, ended, meaning, value, supply, refills, provider, reversed",
}
SHARED = ("meanings", "kinds", "provider_names", "site_names")
WORDS = {"kind": "kinds", "provider": "provider_names", "site": "site_names"}
ABOUT = "about.json"
QUICK_PARQUET = "FORMAT parquet, COMPRESSION lz4, DICTIONARY_SIZE_LIMIT 0"


@dataclass(frozen=True)
class Batches:
    """Batches in a scratch folder, in the order of their patients' IDs. Each is read when asked."""

    folder: Path
    count: int

    @classmethod
    def of(cls, db: DuckDBPyConnection, folder: Path, about: About) -> Self:
        """Divides the patients evenly. A table's schema is shared, as a batch may have no rows."""
        db.execute("SET VARIABLE patients_per_batch = ?", [PATIENTS_PER_BATCH])
        db.execute(script(__file__, "batches"))
        db.execute("SET partitioned_write_flush_threshold = 100_000")  # Rows held by each thread.
        (folder / "shared").mkdir(parents=True)
        (folder / "shared" / ABOUT).write_bytes(RECORDS.to_json(about))
        for table in SHARED:
            db.table(table).write_parquet(str(folder / "shared" / f"{table}.parquet"))
        for table, columns in DIVIDED.items():
            rows = f"SELECT batch, patient, {columns} FROM {table} JOIN batched USING (person)"
            empty = db.sql(rows).select("* EXCLUDE (batch)").limit(0)
            empty.write_parquet(str(folder / "shared" / f"{table}.parquet"))
            db.execute(
                f"COPY ({rows}) TO ? ({QUICK_PARQUET}, PARTITION_BY (batch), "
                f"FILENAME_PATTERN '{table}.{{i}}', OVERWRITE_OR_IGNORE)",
                [str(folder / "divided")],
            )
        return cls(folder, len(list((folder / "divided").iterdir())))

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[bytes]:
        for number in range(self.count):
            folders = self.folder / "shared", self.folder / "divided" / f"batch={number}"
            paths = (path for folder in folders for path in sorted(folder.iterdir()))
            yield packed((path.name, path.read_bytes()) for path in paths)


@dataclass(frozen=True)
class BatchResult:
    """`values` has `year` and the catalog's features, by year and ID. `records` is a part of a
    `RecordFile`, and `tallies` counts the records within their rows' 12 months, by their tags."""

    values: pa.Table
    records: bytes
    tallies: dict[str, int]

    def to_bytes(self) -> bytes:
        values = pa.BufferOutputStream()
        with pa.ipc.new_stream(values, self.values.schema) as writer:
            writer.write_table(self.values)
        files = {"values": values.getvalue(), "records": self.records}
        return packed([*files.items(), ("tallies", msgspec.json.encode(self.tallies))])

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        files = unpacked(data)
        values = pa.ipc.open_stream(files["values"]).read_all()
        return cls(values, files["records"], msgspec.json.decode(files["tallies"]))


def compute_batch(condition: Condition, batch: bytes, *, with_records: bool = True) -> BatchResult:
    """It takes one core."""
    files = unpacked(batch)
    about = RECORDS.from_json(files.pop(ABOUT))
    tables = _tables(files)
    rows, records = _records(tables)
    order = computing.order_of(records)
    measured = _with_words(records, "kind", tables["kinds"].drop_columns("title"))
    gaps = about.gaps or {}
    values = computing.compute(condition.catalog, measured, order, rows["index_date"], gaps)
    counts = pc.value_counts(measured["tags"].filter(measured["in_year"])).to_pylist()
    listed = records.take(order) if with_records else records.slice(0, 0)
    for key, name in WORDS.items():
        listed = _with_words(listed, key, tables[name])
    return BatchResult(
        values.append_column("year", rows["year"]),
        records_part(about, listed, rows),
        {each["values"]: each["counts"] for each in counts},
    )


def _tables(files: dict[str, bytes]) -> dict[str, pa.Table]:
    parts = defaultdict(list)
    for name, data in files.items():
        file = pq.ParquetFile(pa.BufferReader(data))
        parts[name.partition(".")[0]].append(file.read(use_threads=False))
    return {name: pa.concat_tables(each) for name, each in parts.items()}


def _records(tables: dict[str, pa.Table]) -> tuple[pa.Table, pa.Table]:
    """The batch's rows, and their records in no order."""
    with memory_database() as db:
        for name, table in tables.items():
            db.register(name, table)
        records = db.sql(script(__file__, "records")).to_arrow_table()
        rows = db.sql("SELECT year, id, index_date FROM rows ORDER BY row").to_arrow_table()
    return rows, records.combine_chunks()


def _with_words(records: pa.Table, key: str, words: pa.Table) -> pa.Table:
    """Text is added as dictionaries, which is far quicker than to copy it to each record."""
    words = words.combine_chunks()
    found = pc.index_in(records[key], words[key])
    for name in words.drop_columns(key).column_names:
        column = words[name]
        column = column.dictionary_encode() if column.type == pa.string() else column
        records = records.append_column(name, column.take(found))
    return records
