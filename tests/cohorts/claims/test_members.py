"""Who is followed and who is current, when members leave and claims come late."""

from datetime import date

import pytest

from asthma_portal.errors import InputError
from cohorts.happenings import Happenings
from cohorts.records.options import BuildOptions
from cohorts.sources import build_from_extract
from tests.cohorts.claims.exports import ASTHMA, ATTACK, SPRAIN, Export
from tests.cohorts.omop.extracts import built, outcomes, values

WHOLE = ("2019-01-01", "2022-12-31")


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Care runs to March 2022, and was paid for up to the 31st."""
    export = Export()
    spans = {
        "stays": [WHOLE],
        "open end": [("2019-01-01", "")],
        "split": [("2019-01-01", "2021-03-31"), ("2021-05-16", "9999-12-31")],
        "long gap": [("2019-01-01", "2021-03-31"), ("2021-05-17", "2022-12-31")],
        "left well": [("2019-01-01", "2021-06-30")],
        "left ill": [("2019-01-01", "2021-06-30"), ("2021-07-01", "2021-06-30")],
        "left lately": [("2019-01-01", "2022-01-31")],
    }
    members = {name: export.with_asthma(name, *each) for name, each in spans.items()}
    members["left ill"].ed("2021-03-01", ATTACK)
    members["stays"].ed("2021-12-30", ATTACK, paid_date="2022-03-31").ed("2022-03-15", ATTACK)
    members["died"] = export.with_asthma(
        "died", ("2019-01-01", "2021-08-31"), death_date="2021-08-09"
    )
    members["flagged"] = export.with_asthma("flagged", death_flag=1)
    members["expired"] = export.with_asthma("expired").stay(
        "2021-05-01", "2021-05-03", ATTACK, to=20
    )
    for member in members.values():
        member.clinician("2021-02-01", "11", ASTHMA)
    export.member("new").clinician("2022-02-01", "11", ASTHMA)
    old = {"payer": "Acme", "payer_type": "commercial", "phone": "555-0100", "last_name": "Old"}
    export.with_asthma("moved", ("2019-01-01", "2020-06-30"), gender="F", race="hispanic", **old)
    new = {"payer": "Acme", "payer_type": "medicaid", "plan": "Gold", "zip_code": "2134"}
    place = {"address": "1 Demo Street", "city": "Demo City", "state": "MA"}
    export.member("moved", ("2020-07-01", ""), first_name="Test", last_name="New", **new, **place)
    export.add("area_measures", zip="02134", poverty_percent=12)
    export.add("patient_details", person_id="stays", phone="555-0199", clinic="Demo Clinic")
    return built(export.write(tmp_path_factory.mktemp("claims")), extract_end=None)


@pytest.mark.parametrize(
    ("name", "outcome", "is_current"),
    [
        ("stays", 1, True),
        ("open end", 0, True),
        ("split", 0, True),
        ("long gap", None, True),
        ("left well", "no row", False),
        ("left ill", "no row", False),
        ("left lately", 0, False),
        ("died", 0, False),
        ("flagged", 0, False),
        ("expired", 1, False),
    ],
)
def test_an_outcome_needs_enrollment_and_so_does_a_current_patient(
    cohort, name, outcome, is_current
):
    found = outcomes(cohort)
    assert (found.get((name, 2020), "no row"), (name, 2021) in found) == (outcome, is_current)


def test_only_current_members_have_a_row_with_no_outcome(cohort):
    """So that the table alone, without its choices of columns, ranks no leaver."""
    ranked = set(cohort.table.take(~cohort.table.labelled).ids)
    assert ranked == {"stays", "open end", "split", "long gap"}


def test_current_patients_are_described_up_to_the_last_complete_day(cohort):
    assert cohort.report.index_date == cohort.report.extract_end == date(2021, 12, 31)
    assert values(cohort, "stays", 2021, "ed_visits") == (1,)
    said = " ".join(cohort.report.notices)
    assert "With a run-out of 90 days, they are complete up to 2021-12-31." in said
    assert "diagnosed since, and have no current row: 1." in said
    assert "not enrolled for all of the next year: 3." in said
    assert "not enrolled on 2022-03-15, and so are not current: 3." in said
    assert "has left the plan or is not current: 5." in said


def test_the_latest_span_gives_contacts_and_every_span_coverage(cohort):
    names = ("sex", "ethnicity", "age", "insurance", "insurance_plans", "area_poverty_percent")
    assert values(cohort, "moved", 2020, *names) == ("female", "Hispanic", 40, "public", 2, 12)
    details = cohort.table.details.set_axis(cohort.table.ids).groupby(level=0).first()
    assert details.loc["moved"].to_dict() == {
        "name": "Test New",
        "phone": "555-0100",
        "address": "1 Demo Street, Demo City, MA 02134",
        "clinic": "",
    }
    assert details.loc["stays", "phone"] == "555-0199"


def late_export():
    export = Export()
    export.with_asthma("ana").clinician("2021-06-01", "11", ASTHMA).ed("2022-02-01", SPRAIN)
    return export


def test_an_outcome_is_not_called_absent_while_its_claims_may_come():
    cohort = late_export().build(extract_end=None)
    assert cohort.report.index_date == date(2021, 11, 3)
    assert outcomes(cohort) == {("ana", 2020): None, ("ana", 2021): None}
    assert outcomes(late_export().build(extract_end=None, run_out_days=32))["ana", 2020] == 0


def test_a_chosen_date_stands_with_a_warning_and_shows_who_was_enrolled_then():
    export = late_export()
    export.with_asthma("bo", ("2019-01-01", "2021-12-31")).clinician("2021-06-01", "11", ASTHMA)
    cohort = export.build(index_date=date(2021, 12, 31))
    assert ("bo", 2021) in outcomes(cohort)
    assert any("past 2021-11-03 may be too low" in each for each in cohort.report.notices)


def test_a_day_on_which_nearly_all_spans_end_is_where_the_file_was_cut():
    export = late_export()
    for name in range(20):
        export.with_asthma(name, ("2019-01-01", "2022-01-15")).clinician("2021-06-01", "11", ASTHMA)
    assert sum(year == 2021 for _, year in outcomes(export.build())) == 21
    later = export.build(index_date=date(2022, 2, 10))
    assert sum(year == 2022 for _, year in outcomes(later)) == 21


@pytest.mark.parametrize(
    ("end", "why"), [(date(2020, 12, 31), "is still a member"), (None, "do not count yet")]
)
def test_an_empty_cohort_says_if_leaving_or_lag_is_why(end, why):
    export = Export()
    export.with_asthma("ana", ("2019-01-01", "2020-03-31"))
    with pytest.raises(InputError, match=why):
        export.build(extract_end=end)


def test_a_member_is_followed_until_they_leave_or_claims_are_no_longer_complete(tmp_path):
    export = late_export()
    export.with_asthma("stays", WHOLE).ed("2021-01-05", ATTACK).ed("2021-12-01", ATTACK)
    export.with_asthma("left", ("2019-01-01", "2021-01-31"))
    export.with_asthma("died", ("2019-01-01", "2021-01-31"), death_date="2021-01-20")
    cohort = build_from_extract(export.write(tmp_path), BuildOptions(), for_worklist=True)
    history, start = Happenings.from_bytes(cohort.happenings).outcomes, date(2020, 12, 31)
    found = history.follow(["stays", "left", "died"], start)
    assert found.days.tolist() == [(date(2021, 11, 3) - start).days, 31, 20]
    assert (found.visit_day.tolist(), found.died.tolist()) == ([5], [False, False, True])


def test_two_clinicians_first_diagnoses_on_one_day_raise_no_question():
    export = late_export()
    export.with_asthma("bo").clinician("2020-02-01", "11", SPRAIN).ed("2021-05-01", ATTACK)
    cohort = export.build()
    assert outcomes(cohort)["bo", 2020] == 1
    assert values(cohort, "bo", 2021, "principal_asthma_ed_visits") == (1,)


def test_the_report_counts_years_and_hospital_care_before_any_row_is_left_out(cohort):
    facts = dict(cohort.report.facts)
    assert facts["Years with asthma"].startswith("20 calendar years of 12 patients")
    assert facts["Hospital care for any cause"] == (
        "3 ED visits with no stay, and 1 stay, of which 0 began in the ED"
    )
