"""A cohort's records as Parquet, sorted so that one patient-year is found in one small read."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from datetime import date

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from asthma_portal.formats import PARQUET_KEY, Format, Upgrade
from cohorts.records.catalog.gaps import Gap

ROWS_PER_GROUP = 16_384


@dataclass(frozen=True)
class About:
    """`units` has the unit of each measurement, by its tag, and `gaps` is by index date.

    Files of version 1 do not tell their gaps.
    """

    units: dict[str, str]
    gaps: dict[date, tuple[Gap, ...]] | None = None


RECORDS = Format("records", About, (Upgrade(),))
# `key` is the period's label, a space, and the patient's ID.
SCHEMA = pa.schema(
    {
        **{"key": pa.string(), "day": pa.date32(), "days_ago": pa.int32(), "in_year": pa.bool_()},
        **dict.fromkeys(["tags", "title", "provider_name", "site_name"], pa.string()),
        **dict.fromkeys(["value", "refills", "supply"], pa.float64()),
    }
)


class RecordWriter:
    """Takes records in the order of their keys."""

    def __init__(self, about: About) -> None:
        self._sink = pa.BufferOutputStream()
        schema = SCHEMA.with_metadata({PARQUET_KEY: RECORDS.to_json(about)})
        self._writer = pq.ParquetWriter(
            self._sink, schema, compression="zstd", write_statistics=["key"]
        )

    def write(self, records: pa.Table, patients: pd.DataFrame) -> None:
        """`patients` has the `year` and the `id` that each `row` of the records stands for."""
        keys = pa.array(patients["year"].astype("str") + " " + patients["id"], pa.string())
        table = records.append_column("key", keys.take(records["row"])).select(SCHEMA.names)
        self._writer.write_table(table.cast(SCHEMA), row_group_size=ROWS_PER_GROUP)

    def finish(self) -> bytes:
        self._writer.close()
        return bytes(self._sink.getvalue())


class RecordFile:
    """Safe to share between threads."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._footer = pq.read_metadata(pa.BufferReader(data))
        self.about = RECORDS.from_json(self._footer.metadata[PARQUET_KEY])
        groups = map(self._footer.row_group, range(self._footer.num_row_groups))
        keys = [group.column(0).statistics for group in groups]
        self._firsts, self._lasts = [each.min for each in keys], [each.max for each in keys]

    def of(self, patient_id: str, period: str) -> pd.DataFrame:
        key = f"{period} {patient_id}"
        groups = range(bisect_left(self._lasts, key), bisect_right(self._firsts, key))
        file = pq.ParquetFile(pa.BufferReader(self._data), metadata=self._footer)
        near = file.read_row_groups(groups, use_threads=False)
        records: pd.DataFrame = near.filter(pc.field("key") == key).to_pandas(
            categories=["tags"], use_threads=False
        )
        return records

    def days_with(self, tag: str, period: str, since: date) -> set[tuple[str, date]]:
        """Each patient's ID and the days, after `since`, of their records that have this tag."""
        prefix = f"{period} "
        wanted = pc.starts_with(pc.field("key"), prefix) & (pc.field("day") > since)
        wanted &= pc.match_substring_regex(pc.field("tags"), f"(^| ){tag}( |$)")
        found = pq.read_table(pa.BufferReader(self._data), columns=["key", "day"], filters=wanted)
        return {(row["key"].removeprefix(prefix), row["day"]) for row in found.to_pylist()}
