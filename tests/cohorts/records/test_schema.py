"""Cohorts from rows that no OMOP extract ever held."""

import re
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts import records
from cohorts.omop.tables import TABLES
from cohorts.records.asthma import ASTHMA
from cohorts.records.history.patient import History
from cohorts.records.record_file import RecordFile
from tests.cohorts.omop.extracts import outcomes, values
from tests.cohorts.records.rows import Rows

FOLDER = Path(records.__file__).parent


def with_asthma(*names, **result):
    rows = Rows(**result)
    for name in names:
        rows.person(name)
        rows.visit(name, "2020-03-01", "office", "J45.909")
    return rows


def test_codes_and_names_are_enough_for_a_cohort_and_its_records():
    rows = with_asthma("bo")
    rows.person("ana", sex="female", race="Martian", birth_month=12, birth_day=31)
    rows.visit("ana", "2020-06-01", "EMER", "J45.901", "E66.9")
    rows.visit("ana", "2021-02-01", "inpatient", "J45.902")
    for coding in ({"system": "RxNorm", "value": "745679"}, {"name": "Prednisone 20 mg tablet"}):
        code = rows.code("medications", **coding)
        rows.add("medications", person="ana", day="2020-06-02", code=code, supply=5)
    count = rows.code("measurements", system="LOINC", value="711-2")
    unit = rows.code("units", system="UCUM", value="10*3/uL")
    rows.add("measurements", person="ana", day="2020-06-01", code=count, value=12, unit=unit)
    rows.add("coverage", person="ana", day="2019-01-01", code=rows.code("coverage", "Medicaid"))
    cohort = rows.build()

    assert outcomes(cohort) == {("ana", 2020): 1, ("bo", 2020): 0, ("ana", 2021): None}
    expected = {
        "age": 40,
        "sex": "female",
        "race": "unknown or not reported",
        "insurance": "public",
        "principal_asthma_ed_visits": 1,
        "obesity": 1,
        "saba_orders": 1,
        "systemic_steroid_days": 5,
        "distinct_medications": 2,
        "highest_eosinophils": 12_000,
    }
    assert values(cohort, "ana", 2020, *expected) == tuple(expected.values())
    file = RecordFile(cohort.records)
    history = History(ASTHMA, file.of("ana", "2020"), date(2020, 12, 31), file.about.units, ())
    assert [line.title for line in history.behind("saba_orders").lines] == [
        "Albuterol 0.09 mg/actuat metered dose inhaler (code 745679)"
    ]


def test_a_sites_own_mapping_outranks_its_code():
    rows = with_asthma("ana")
    rows.visit("ana", "2021-02-01", "ward nine", "J45.901")
    assert outcomes(rows.build())["ana", 2020] == 0
    local = rows.code("encounters", "ward nine")
    rows.add("codings", code=local, role="standard", system="ActCode", value="EMER")
    assert outcomes(rows.build())["ana", 2020] == 1


def test_a_reader_adds_details_and_notices_and_messages_use_the_schemas_words():
    details = pd.DataFrame({"phone": ["555-0100"]}, index=["bo"], dtype="str")
    rows = with_asthma("ana", "bo", details=details, notices=("The first diagnosis stood in.",))
    rows.visit("stranger", "2020-03-01", "office")
    cohort = rows.build()
    assert cohort.table.details["phone"].tolist() == ["", "555-0100"]
    assert cohort.report.notices[0] == "The first diagnosis stood in."
    assert (
        "In encounters, 1 of 3 rows have no date, or a patient ID that is not in the persons "
        "table. They are left out."
    ) in cohort.report.notices


@pytest.mark.parametrize(
    ("spans", "outcome", "is_current"),
    [
        ([("2019-01-01", None)], 0, True),
        ([("2019-01-01", "2021-06-30")], None, False),
        ([("2019-01-01", "2021-05-31"), ("2021-07-16", "2021-12-31")], 0, True),
        ([("2019-01-01", "2021-05-31"), ("2021-07-17", "2021-12-31")], None, True),
        ([("2019-01-01", "2021-12-31"), ("2020-01-01", "2020-02-01")], 0, True),
        ([], None, False),
    ],
)
def test_memberships_bound_follow_up_and_who_is_current(spans, outcome, is_current):
    rows = with_asthma("ana", "bo")
    rows.visit("ana", "2021-02-01", "office", "J45.909")
    rows.add("memberships", person="bo", day="2019-01-01", ended="2021-12-31")
    for day, ended in spans:
        rows.add("memberships", person="ana", day=day, ended=ended)
    found = outcomes(rows.build())
    assert (found.get(("ana", 2020)), ("ana", 2021) in found) == (outcome, is_current)


def test_a_membership_that_ends_in_death_was_followed_to_its_end():
    rows = with_asthma("ana")
    rows.visit("ana", "2021-02-01", "EMER", "J45.902")
    rows.add("deaths", person="ana", day="2021-02-01")
    rows.add("memberships", person="ana", day="2019-01-01", ended="2021-02-01")
    assert outcomes(rows.build()) == {("ana", 2020): 1}


def test_an_empty_cohort_says_if_death_is_why():
    rows = with_asthma("ana")
    rows.add("deaths", person="ana", day=None)
    with pytest.raises(InputError, match=r"1 with a diagnosis has died\.$"):
        rows.build()


def test_a_readers_slip_is_not_passed_over():
    rows = with_asthma("ana")
    rows.add("deaths", person="ana", date="2020-01-01")
    with pytest.raises(ValueError, match="deaths has no column date"):
        rows.build()
    rows = with_asthma("ana")
    rows.add("codes", code=rows.code("encounters", "office"), domain="encounters", text="EMER")
    with pytest.raises(ValueError, match="two codes one key"):
        rows.build()


def test_the_builder_names_no_condition_and_no_source():
    omop = "|".join(["omop", r"\w_concept_id", *(table for table in TABLES if "_" in table)])
    for file in [*FOLDER.rglob("*.py"), *FOLDER.rglob("*.sql")]:
        # The package's name, a stored format's and a feature's.
        text = re.sub('asthma_portal|"OMOP options"|care_sites', "", file.read_text())
        declares = file.is_relative_to(FOLDER / "asthma")
        assert not re.findall(omop if declares else f"{omop}|asthma", text, re.IGNORECASE), file
