"""The pages of a patient who has 50,000 records in one year."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from django.test import Client

from benchmarks.drivers.year_program import START, RecordsProgram
from benchmarks.figures import Figure, seconds
from cohorts.from_records.history import features_with_records, history_of

PERSONS, RECORDS = 3_000, 50_000
TABLES = ("drug_exposure", "measurement", "condition_occurrence", "procedure_occurrence")
MILLISECONDS = 300


def record_rows() -> Iterator[Figure]:
    site = RecordsProgram("records", PERSONS)
    patient = site.worklist.entries.get(rank=1).patient
    for name in TABLES:
        site.records[name] = _with_more(site.records[name], int(patient.record_number))
    site.refresh(START)
    cohort, client = site.worklist.require_cohort(), Client(SERVER_NAME="localhost")
    history = history_of(cohort, patient.record_number)
    yield Figure("One patient's records", history.year.count if history else 0, at_least=RECORDS)

    client.force_login(site.user)
    page = f"/records/worklist/{patient.key}/"
    asked = {
        "their page": [page],
        "their timeline": [f"{page}records/"],
        "the records behind the slowest value": [
            f"{page}records/?feature={name}" for name in features_with_records(cohort)
        ],
    }
    for name, paths in asked.items():
        assert {client.get(path).status_code for path in paths} == {200}
        taken = max(seconds(partial(client.get, path), 2) for path in paths)
        yield Figure(f"{RECORDS:,} records: {name}", 1000 * taken, "ms", at_most=MILLISECONDS)
    size = len(client.get(f"{page}records/").content) / 1000
    yield Figure(f"{RECORDS:,} records: the size of their timeline", size, "kB")


def _with_more(table: pa.Table, person: int) -> pa.Table:
    """Give one person copies of other people's rows, on any day of the year up to START."""
    rng, count = np.random.default_rng(0), RECORDS // 3  # Some rows are left out as repeats.
    days = pa.array([START - timedelta(int(ago)) for ago in rng.integers(0, 365, count)])
    more, key = table.take(rng.integers(0, len(table), count)), table.column_names[0]
    changed = {
        key: pa.array(pc.max(table[key]).as_py() + 1 + np.arange(count)),
        "person_id": pa.repeat(person, count),
        "visit_occurrence_id": pa.nulls(count),
        **{name: days for name in table.column_names if name.endswith("_date")},
    }
    columns = [changed.get(name, more[name]) for name in table.column_names]
    return pa.concat_tables([table, pa.table(columns, table.column_names).cast(table.schema)])
