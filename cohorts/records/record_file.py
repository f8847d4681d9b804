"""A cohort's records as Parquet, sorted so that one patient-year is found in one small read.

The file is a packet of parts, one for each batch of patients. Older releases wrote one bare part.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from asthma_portal.formats import PARQUET_KEY, Format, Upgrade
from cohorts.records.catalog.gaps import Gap
from cohorts.records.packets import packed, unpacked

ROWS_PER_GROUP = 16_384
BARE_PART = b"PAR1"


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


def records_part(about: About, records: pa.Table, rows: pa.Table) -> bytes:
    """`rows` has the `year` and the `id` that each `row` of the records stands for, in that order.

    No group of rows spans two years, so the groups of different parts never overlap.
    """
    sink = pa.BufferOutputStream()
    schema = SCHEMA.with_metadata({PARQUET_KEY: RECORDS.to_json(about)})
    keys = pc.binary_join_element_wise(rows["year"].cast(pa.string()), rows["id"], " ")
    _, firsts = np.unique(rows["year"], return_index=True)
    starts = np.searchsorted(records["row"], [*firsts, len(rows)])
    with pq.ParquetWriter(sink, schema, compression="zstd", write_statistics=["key"]) as writer:
        for start, stop in pairwise(np.unique(starts)):
            year = records[start:stop]
            year = year.append_column("key", keys.take(year["row"])).select(SCHEMA.names)
            writer.write_table(year.cast(SCHEMA), row_group_size=ROWS_PER_GROUP)
    return bytes(sink.getvalue())


def joined(parts: Iterable[bytes]) -> bytes:
    return packed((f"{number}.parquet", part) for number, part in enumerate(parts))


class RecordFile:
    """Safe to share between threads."""

    def __init__(self, data: bytes) -> None:
        self._parts = [data] if data.startswith(BARE_PART) else list(unpacked(data).values())
        self._footers = [pq.read_metadata(pa.BufferReader(part)) for part in self._parts]
        self.about = RECORDS.from_json(self._footers[0].metadata[PARQUET_KEY])
        groups = sorted(
            (keys.min, keys.max, part, group)
            for part, footer in enumerate(self._footers)
            for group in range(footer.num_row_groups)
            if (keys := footer.row_group(group).column(0).statistics)
        )
        self._firsts, self._lasts = [each[0] for each in groups], [each[1] for each in groups]
        self._places = [each[2:] for each in groups]

    def of(self, patient_id: str, period: str) -> pd.DataFrame:
        key = f"{period} {patient_id}"
        places = self._places[bisect_left(self._lasts, key) : bisect_right(self._firsts, key)]
        part = places[0][0] if places else 0
        file = pq.ParquetFile(pa.BufferReader(self._parts[part]), metadata=self._footers[part])
        near = file.read_row_groups([group for _, group in places], use_threads=False)
        records: pd.DataFrame = near.filter(pc.field("key") == key).to_pandas(
            categories=["tags"], use_threads=False
        )
        return records

    def days_with(self, tag: str, period: str, since: date) -> set[tuple[str, date]]:
        """Each patient's ID and the days, after `since`, of their records that have this tag."""
        prefix = f"{period} "
        wanted = pc.starts_with(pc.field("key"), prefix) & (pc.field("day") > since)
        wanted &= pc.match_substring_regex(pc.field("tags"), f"(^| ){tag}( |$)")
        found = pa.concat_tables(
            pq.read_table(pa.BufferReader(part), columns=["key", "day"], filters=wanted)
            for part in self._parts
        )
        return {(row["key"].removeprefix(prefix), row["day"]) for row in found.to_pylist()}
