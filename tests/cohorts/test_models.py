from dataclasses import replace
from datetime import date

import pandas as pd
import pytest
from django.core.exceptions import PermissionDenied

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program
from cohorts.actions import import_like, store_cohort
from cohorts.columns import Columns
from cohorts.models import Cohort, Patient
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame
from tests.examples import COLUMNS, example_frame, example_table


@pytest.fixture
def stored(program, admin):
    def store(frame, columns=COLUMNS):
        return store_cohort(table=from_frame(frame, columns), name="New", program=program, by=admin)

    return store


def test_a_cohort_opens_as_it_was_stored(cohort):
    opened, table = Cohort.objects.get().table(), example_table()
    assert opened.layout == cohort.layout == table.layout
    for part in ("keys", "values", "details"):
        pd.testing.assert_frame_equal(getattr(opened, part), getattr(table, part))


def test_a_cohort_counts_its_rows_and_is_dated_by_its_last_period(cohort):
    assert (cohort.rows, cohort.patients, cohort.current) == (4_000, 1_000, 1_000)
    assert cohort.events == example_frame()["hospital_visit"].sum()
    assert cohort.periods[-1] == {"label": "2024", "rows": 1_000, "labelled": 0, "events": 0}
    assert cohort.as_of == date(2024, 12, 31)


def test_only_an_admin_stores_a_cohort(program, clinician):
    with pytest.raises(PermissionDenied):
        store_cohort(table=example_table(), name="New", program=program, by=clinician)


def test_a_refresh_may_lack_a_few_columns_but_not_half(cohort, stored):
    names = [feature.name for feature in cohort.layout.features]
    later = stored(example_frame(200).drop(columns=["bmi", "smoker"]))
    assert set(names).difference(later.table_like(cohort).values) == {"bmi", "smoker"}
    kept = ("age", "race", "insurance")
    later = stored(example_frame(200).drop(columns=[name for name in names if name not in kept]))
    with pytest.raises(InputError, match=r'needs: .*"smoker"'):
        later.table_like(cohort)


def test_a_refresh_finds_respelled_columns_and_drops_new_ones(cohort, stored):
    frame = example_frame(200)
    later = stored(frame.rename(columns={"ed_visits": "ED Visits"}).assign(pets=1))
    values = later.table_like(cohort).values
    pd.testing.assert_frame_equal(values, from_frame(frame, COLUMNS).values)


def test_a_refresh_reads_each_feature_as_the_kind_that_the_model_knows(stored):
    columns = Columns(id="id")
    first = stored(pd.DataFrame({"id": [1, 2], "dx": ["428", "V57"], "bmi": [20.5, 31]}), columns)
    frame = pd.DataFrame({"id": [1, 2], "dx": [428, None], "bmi": [22.125, 9]})
    values = stored(frame, replace(columns, category=("bmi",))).table_like(first).values
    assert values["dx"].cat.categories.tolist() == ["428"]
    assert values["bmi"].tolist() == [22.125, 9]


def test_current_patients_need_no_outcome_column(cohort, program, admin):
    data = example_frame(200).drop(columns="hospital_visit").to_csv(index=False).encode()
    later = import_like(data=data, like=cohort.layout, name="New", program=program, by=admin)
    assert (later.current, later.layout.features) == (200, cohort.layout.features)


def test_patients_are_registered_once_in_each_program(program):
    first = Patient.objects.register(program, ["007", "7", "7"])
    again = Patient.objects.register(program, ["7", "8"])
    other = Patient.objects.register(Program.objects.create(name="COPD", slug="copd"), ["7"])
    assert first[0] != first[1] == first[2] == again[0] != other[0]
    assert Patient.objects.get(pk=again[1]).record_number == "8"
    assert len({patient.key for patient in Patient.objects.all()}) == 4


def test_many_patients_each_get_their_own_random_key(program, monkeypatch):
    monkeypatch.setattr("cohorts.models.FEW_PATIENTS", 10)
    monkeypatch.setattr("cohorts.models.PATIENTS_PER_BATCH", 70)
    ids = [f"{n:03}" for n in range(200)]
    keys, found = Patient.objects.register(program, ids), Patient.objects.in_bulk()
    assert [found[key].record_number for key in keys] == ids
    assert {each.key.version for each in found.values()} == {4}
    drawn = [found[key].key.hex[0] for key in keys[:70]]
    assert drawn != sorted(drawn)


def test_a_cohort_needs_a_patient_id(stored):
    with pytest.raises(InputError, match="needs a patient ID"):
        stored(pd.DataFrame({"age": [5, 6]}), Columns(id=""))


def test_parts_of_a_stored_table_are_as_in_the_whole():
    table = example_table()
    data = table.to_bytes()
    last, whole = PatientTable.last_period_from_bytes(data), PatientTable.from_bytes(data)
    assert last.to_bytes() == whole.take(whole.current()).to_bytes()
    bare = PatientTable.without_features_from_bytes(data)
    assert bare.keys.equals(whole.keys)
    assert bare.details.columns.empty
    assert bare.values.columns.empty
