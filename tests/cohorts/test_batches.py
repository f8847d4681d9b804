"""A cohort is the same however its patients are divided, and whoever computes each batch."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from cohorts import patient_table
from cohorts.patient_table import PatientTable
from cohorts.records.building import batches, computing
from cohorts.records.catalog.definitions import Chosen, distinct
from cohorts.records.options import BuildOptions
from cohorts.records.record_file import RecordFile
from cohorts.sources import build_from_extract
from cohorts.synthetic.drawing import draw_records
from tests.cohorts.test_every_source import WRITERS

PERSONS = 60


@pytest.fixture(scope="module")
def population():
    return draw_records(PERSONS, seed=4, years=3, last_year=2021)


def records_of(built):
    file, table = RecordFile(built.records), built.table
    labels = [table.layout.periods[each].label for each in table.period]
    found = pd.concat(map(file.of, table.ids[::7], labels[::7]), ignore_index=True)
    return found.astype({"tags": "str"})


@pytest.mark.parametrize("source", WRITERS)
def test_any_size_of_batch_gives_the_same_cohort(source, population, tmp_path, monkeypatch):
    WRITERS[source](tmp_path / source, population)
    options = BuildOptions(index_date=date(2021, 8, 15))  # So two periods overlap.
    whole = build_from_extract(tmp_path / source, options, for_worklist=True)
    assert len(records_of(whole)) > 100
    for size in (17, 40):
        monkeypatch.setattr(batches, "PATIENTS_PER_BATCH", size)
        divided = build_from_extract(tmp_path / source, options, for_worklist=True)
        assert divided.records != whole.records
        assert divided.narrow.to_bytes() == whole.table.to_bytes()
        assert (divided.report, divided.happenings) == (whole.report, whole.happenings)
        pd.testing.assert_frame_equal(records_of(divided), records_of(whole))


def test_a_table_that_is_stored_in_stretches_is_read_whole(population, tmp_path, monkeypatch):
    WRITERS["omop"](tmp_path, population)
    built = build_from_extract(tmp_path, BuildOptions())
    monkeypatch.setattr(patient_table, "ROWS_PER_STRETCH", 50)
    stored = PatientTable.from_bytes(built.narrow.to_bytes())
    for part in ("keys", "values", "details"):
        pd.testing.assert_frame_equal(getattr(stored, part), getattr(built.table, part))


def test_records_are_in_the_order_that_their_columns_give(population, tmp_path, monkeypatch):
    def sorted_by_columns(records):
        names = ["row", "days_ago", "day", "kind", "value", "refills", "supply", "provider", "site"]
        frame = records.select(names).to_pandas()
        return frame.assign(days_ago=-frame["days_ago"]).sort_values(names).index.to_numpy()

    WRITERS["omop"](tmp_path, population)
    options = BuildOptions(index_date=date(2021, 8, 15))
    quick = build_from_extract(tmp_path, options)
    monkeypatch.setattr(computing, "order_of", sorted_by_columns)
    assert build_from_extract(tmp_path, options).records == quick.records


def test_distinct_values_are_counted_as_a_set_would():
    random = np.random.default_rng(0)
    rows, sites = np.sort(random.integers(0, 50, 120)), random.choice([1, 2, 3, np.nan], 120)
    records = Chosen(pa.table({"row": rows, "site": sites}), np.arange(120))
    found = [sites[rows == row] for row in range(51)]
    expected = [len(set(own[~np.isnan(own)])) or (np.nan if len(own) else 0) for own in found]
    np.testing.assert_array_equal(distinct("site").compute(records, 51), expected)
