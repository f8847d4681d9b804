"""The builder, handed a condition that it has never heard of."""

from datetime import date
from pathlib import Path

import pytest

from asthma_portal.errors import InputError
from cohorts.records.catalog.forms import count, on_record
from cohorts.records.codes.findings import DiagnosisLists
from cohorts.records.codes.lists import CodeList, tags_in
from cohorts.records.condition import Condition, DrugLists
from cohorts.records.history.patient import History
from cohorts.records.record_file import RecordFile
from tests.cohorts.omop.extracts import outcomes, values
from tests.cohorts.records.rows import Rows

DIURETICS = (CodeList("diuretic", names="furosemide"),)
HEART_FAILURE = Condition(
    name="heart failure",
    codes_in_words="ICD-10 I50",
    outcome="decompensation",
    diagnoses=DiagnosisLists(CodeList("heart_failure", "I50"), others=(CodeList("ckd", "N18"),)),
    drugs=DrugLists(DIURETICS, lambda code: tags_in(DIURETICS, code)),
    catalog=(
        count("stays", "stays with heart failure", "visit stay heart_failure"),
        count("diuretics", "diuretic orders", "drug diuretic"),
        on_record("ckd", "kidney disease"),
    ),
    lanes={"Stays": "stays", "Diuretics": "diuretics"},
    starters=Path("starters.toml"),
)


def test_it_has_its_own_patients_outcome_features_and_timeline():
    rows = Rows()
    for name in ("ana", "bo", "cy"):
        rows.person(name)
    rows.visit("ana", "2020-03-01", "inpatient", "I50.9", "N18.4")
    rows.visit("ana", "2021-03-01", "EMER", "I50.23")
    rows.add(
        "medications", person="ana", day="2020-03-05", code=rows.code("medications", "furosemide")
    )
    rows.visit("bo", "2020-03-01", "office", "I50.9")
    rows.visit("bo", "2021-03-01", "EMER", "J45.901")
    rows.visit("cy", "2020-03-01", "office", "J45.909")
    cohort = rows.build(HEART_FAILURE)

    assert outcomes(cohort) == {("ana", 2020): 1, ("bo", 2020): 0, ("ana", 2021): None}
    assert cohort.table.layout.columns.outcome == "decompensation"
    assert list(cohort.table.values) == [
        "age",
        "sex",
        "race",
        "ethnicity",
        "stays",
        "diuretics",
        "ckd",
    ]
    assert values(cohort, "ana", 2020, "stays", "diuretics", "ckd") == (1, 1, 1)
    assert ("Persons", "3, of whom 2 with heart failure at some time") in cohort.report.facts
    records = RecordFile(cohort.records).of("ana", "2020")
    lanes = History(HEART_FAILURE, records, date(2020, 12, 31), {}, ()).timeline.lanes
    assert {lane.label: [mark.line.details for mark in lane.marks] for lane in lanes} == {
        "Stays": ["Mainly for heart failure"],
        "Diuretics": [""],
    }


def test_a_refusal_names_it():
    rows = Rows()
    rows.person("cy")
    rows.visit("cy", "2020-03-01", "office", "J45.909")
    with pytest.raises(InputError, match=r"has a heart failure diagnosis from .*: ICD-10 I50\.$"):
        rows.build(HEART_FAILURE)
