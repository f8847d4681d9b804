from datetime import date, timedelta

import pytest

from cohorts.happenings import Happenings
from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from tests.cohorts.omop.extracts import CLINIC, ED, END, STAY, Extract

PREDNISONE = "prednisone 20 mg oral tablet"


@pytest.fixture
def extract():
    extract = Extract()
    extract.with_asthma("other", "2021-03-01").visit("2021-04-01", ED, "J45.901")
    return extract


@pytest.fixture
def build(extract, tmp_path):
    def build(known=(), **options):
        options = BuildOptions(**{"extract_end": END} | options)
        folder = extract.write(tmp_path / "extract")
        return build_from_extract(folder, options, for_worklist=True, known_ids=known)

    return build


def told(built, id="ana"):
    rows = Happenings.from_bytes(built.happenings).rows.to_pylist()
    return sorted((str(row["day"]), row["what"]) for row in rows if row["id"] == id)


def test_hospital_visits_are_told_once_each_and_say_what_they_were_for(extract, build):
    ana = extract.with_asthma("ana", "2021-02-01").visit("2020-12-01", ED, "J45.901")
    ana.visit("2021-05-01", ED, "J45.901").visit("2021-05-01", STAY, "J96.01", until="2021-05-04")
    ana.visit("2021-06-01", ED, "S82.201A", "J45.909").visit("2021-07-01", ED)
    ana.visit("2021-08-01", STAY).diagnosis("2021-08-01", "J45.902")
    assert told(build()) == [
        ("2021-05-01", "Hospital stay for asthma"),
        ("2021-06-01", "ED visit"),
        ("2021-07-01", "ED visit"),
        ("2021-08-01", "Hospital stay with asthma"),
    ]


def test_orders_close_together_are_one_course_and_a_reversed_one_is_none(extract, build):
    ana = extract.with_asthma("ana", "2021-02-01").drug("2021-02-01", "fluticasone inhaler")
    for day in ("2021-03-01", "2021-03-10", "2021-04-01", "2021-06-01"):
        ana.drug(day, PREDNISONE, days_supply=5, quantity=10)
    ana.drug("2021-06-03", PREDNISONE, days_supply=-5, quantity=-10)
    assert told(build()) == [("2021-03-01", "Steroid course"), ("2021-04-01", "Steroid course")]


def test_the_dead_and_known_patients_with_no_row_are_followed_but_strangers_are_not(extract, build):
    extract.with_asthma("ana", "2021-02-01").add("death", death_date="2021-09-01")
    for id in ("bo", "stranger"):
        extract.patient(id).visit("2021-06-01", STAY, "I10").add("death", death_date="2021-06-02")
    built = build(known=["bo"])
    assert set(built.table.ids) == {"other"}
    assert told(built) == [("2021-09-01", "Died")]
    assert told(built, "bo") == [("2021-06-01", "Hospital stay"), ("2021-06-02", "Died")]
    assert told(built, "stranger") == []


def test_the_last_visit_is_not_passed_off_as_a_missing_date_of_death(extract, build):
    extract.with_asthma("ana", "2021-02-01").add("death", death_date=None)
    extract.with_asthma("bo", "2021-02-01").add("death", death_date="2021-02-01")
    built = build()
    assert told(built) == [("2021-02-01", "Died, date unknown; last seen")]
    assert told(built, "bo") == [("2021-02-01", "Died")]


def test_only_a_chosen_index_date_hides_later_records(extract, build):
    ana = extract.with_asthma("ana", "2021-02-01").visit("2022-01-05", ED)
    ana.visit(str(date.today() + timedelta(400)), STAY).add("death", death_date="2022-01-06")
    assert told(build()) == [("2022-01-05", "ED visit"), ("2022-01-06", "Died")]
    assert told(build(index_date=END)) == []


def test_the_header_has_a_whole_birth_date_and_the_usual_clinician(extract, build):
    for number in (1, 2):
        extract.add("provider", provider_id=number, provider_name=f"Clinician {number}")
    ana = extract.with_asthma("ana", "2021-02-01", month_of_birth=3, day_of_birth=9)
    bo = extract.with_asthma("bo", "2021-02-01", provider_id=1)
    for chart in (ana, bo):
        for month, provider in ((3, 2), (4, 2), (5, 1)):
            chart.visit(f"2021-0{month}-01", CLINIC, provider_id=provider)
    table = build().table
    assert table.details.set_index(table.keys["id"]).T.to_dict("list") == {
        "ana": ["1980-03-09", "Clinician 2"],
        "bo": ["", "Clinician 1"],
        "other": ["", ""],
    }
    assert list(extract.build().table.details) == []
    extract.add("patient_details", person_id="ana", DOB="March 9, 1980")
    assert list(build().table.details) == ["DOB", "usual_clinician"]


@pytest.mark.parametrize(("diagnosis", "days"), [("principal", [1]), ("any", [1, 32, 93])])
def test_the_dated_outcomes_are_the_models_own(extract, build, diagnosis, days):
    ana = extract.with_asthma("ana", "2021-02-01").visit("2021-04-30", ED, "J45.901")
    ana.visit("2021-05-02", ED, "J45.901").visit("2021-05-02", STAY, "J96.01")
    ana.visit("2021-06-02", ED, "S82.201A", "J45.909").visit("2021-07-01", ED)
    ana.visit("2021-08-02", STAY).diagnosis("2021-08-02", "J45.902")
    outcomes = Happenings.from_bytes(build(outcome_diagnosis=diagnosis).happenings).outcomes
    found = outcomes.follow(["ana", "unknown"], date(2021, 5, 1))
    assert found.days.tolist() == [(END - date(2021, 5, 1)).days, 0]
    assert (found.visit_day.tolist(), found.visit_is_stay[0]) == (days, True)
