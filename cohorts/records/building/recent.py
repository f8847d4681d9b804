"""The hospital visits, courses of treatment and deaths of the past year, from the records."""

from collections.abc import Collection
from datetime import date, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.happenings import (
    DAYS_AHEAD,
    DAYS_BACK,
    DEATH,
    ED_VISIT,
    SCHEMA,
    STAY,
    UNDATED_DEATH,
    Happenings,
)
from cohorts.records.condition import Condition
from cohorts.records.database import script
from cohorts.records.options import BuildOptions

COURSES = pa.schema(
    {"kind": pa.string(), "what": pa.string(), "needs": pa.list_(pa.string()), "gap": pa.int32()}
)
SURVIVORS = (
    "SELECT old.fhir_id, id FROM source.merged_records AS old JOIN source.persons USING (person) "
    "WHERE old.fhir_id IS NOT NULL AND id IS NOT NULL ORDER BY ALL"
)


def happenings(
    db: DuckDBPyConnection,
    condition: Condition,
    options: BuildOptions,
    index_date: date,
    known_ids: Collection[str],
) -> Happenings:
    """Only an index date that someone chose hides later records, until a later one passes them."""
    courses = [
        {"kind": each.kind, "what": each.label, "needs": each.of.split(), "gap": each.gap_days}
        for each in condition.courses
    ]
    db.from_arrow(pa.Table.from_pylist(courses, COURSES)).create("courses")
    db.from_arrow(pa.table({"id": pa.array(known_ids, pa.string())})).create("known_ids")
    limits = {
        "since": index_date - timedelta(DAYS_BACK),
        "last_day": options.index_date or max(index_date, date.today()) + timedelta(DAYS_AHEAD),
        "condition": condition.name,
        "undated": UNDATED_DEATH,
        "any_diagnosis": options.outcome_diagnosis == "any",
    }
    rows = db.sql(script(__file__, "happenings"), params=limits).to_arrow_table().cast(SCHEMA)
    has_orders = db.sql("FROM source.medications LIMIT 1").fetchall()
    kinds = (ED_VISIT, STAY, DEATH, *(each.kind for each in condition.courses if has_orders))
    return Happenings(kinds, rows, survivors=dict(db.sql(SURVIVORS).fetchall()))
