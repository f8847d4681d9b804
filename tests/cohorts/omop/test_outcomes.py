"""A visit or a diagnosis that may be a poor outcome is understood, or else counted and named."""

import pytest

from asthma_portal.errors import InputError
from tests.cohorts.omop.extracts import CLINIC, ED, PRINCIPAL, STAY, Extract, outcomes, values

DAY, ATTACK, LOCAL = "2021-06-01", "J45.901", 2_000_000_001


def edited(chart, table, **cells):
    chart.extract.tables[table][-1].update(cells)
    return chart


def in_ed(chart, table, **cells):
    return edited(chart.visit(DAY, ED, ATTACK), table, **cells)


def principal(chart, day=DAY, **cells):
    return chart.diagnosis(day, ATTACK, status=PRINCIPAL, **cells)


def under_an_earlier_id(chart):
    earlier = len(chart.extract.tables["visit_occurrence"])
    edited(chart.visit(DAY, ED), "visit_occurrence", visit_occurrence_id=earlier)
    return principal(chart, visit=earlier)


VISIT, DIAGNOSIS = "visit_occurrence", "condition_occurrence"
UNDERSTOOD = {
    "names an absent visit": lambda c: in_ed(c, DIAGNOSIS, visit_occurrence_id=999),
    "names another person's visit": lambda c: in_ed(c, DIAGNOSIS, visit_occurrence_id=1),
    "diagnosis with no date": lambda c: in_ed(c, DIAGNOSIS, condition_start_date=None),
    "diagnosis with no person": lambda c: in_ed(c, DIAGNOSIS, person_id=None),
    "dated after its visit": lambda c: in_ed(c, DIAGNOSIS, condition_start_date="2021-08-01"),
    "the WHO's code": lambda c: c.visit(DAY, ED, "J46"),
    "unlisted concept": lambda c: in_ed(c, DIAGNOSIS, condition_concept_id=45_000_001),
    "visit with only an end": lambda c: in_ed(c, VISIT, visit_start_date=None),
    "setting as source value": lambda c: c.visit(DAY, LOCAL, ATTACK, visit_source_value="ER"),
    "setting as source concept": lambda c: c.visit(DAY, 0, ATTACK, visit_source_concept_id=ED),
    "setting by name": lambda c: c.visit(DAY, c.extract.named(LOCAL, "A&E attendance"), ATTACK),
    "setting in a detail": lambda c: c.visit(DAY, 0, ATTACK).part(DAY, ED),
    "linked by a detail": lambda c: principal(
        c.visit(DAY, ED).part(DAY, ED), "2021-06-20", visit_detail_id=1
    ),
    "within a long stay": lambda c: principal(
        c.visit(DAY, STAY, "I10", until="2021-06-20").visit("2021-06-02", ED, "I10"), "2021-06-15"
    ),
    "after a stay with no real end": lambda c: c.visit(
        "2020-03-01", STAY, "I10", until="2099-12-31"
    ).visit(DAY, STAY, ATTACK),
}
UNCLEAR = {
    "setting is not known: 1 (concept 0: 1)": lambda c: c.visit(DAY, 0, ATTACK),
    "setting is not known: 1 (concept 123: 1)": lambda c: principal(c.visit(DAY, 123)),
    f"setting is not known: 1 (concept {LOCAL}: 1)": lambda c: c.visit(
        DAY, c.extract.named(LOCAL, "Acute unit"), ATTACK
    ),
    "under the ID of an earlier visit: 1": under_an_earlier_id,
    "Hospital care for asthma under": lambda c: c.visit(DAY, CLINIC, ATTACK).part("2021-06-02", ED),
    "whose visit is absent": lambda c: principal(c, visit=999),
    "has no date or person: 1": lambda c: in_ed(c, VISIT, person_id=None),
    "no date or no person: 1": lambda c: principal(c, None),
    "another concept: 1 (concept 320128: 1)": lambda c: in_ed(
        c, DIAGNOSIS, condition_concept_id=320128
    ),
    "nor a known code: 1 (concept 0: 1)": lambda c: c.visit(DAY, ED, "H33..00"),
    "vocabulary tables: 1 (concept 123: 1)": lambda c: in_ed(
        c, DIAGNOSIS, condition_concept_id=123, condition_source_value=""
    ),
    "no principal diagnosis: 1": lambda c: in_ed(c, DIAGNOSIS, condition_status_concept_id=0),
    "Hospital visits with no diagnosis: 1": lambda c: c.visit(DAY, ED),
    "name no visit, on a day with none: 1": principal,
    "of the year before: 1": lambda c: c.visit("2020-12-20", STAY, "I10", until="2099-12-31").visit(
        "2021-02-01", STAY, ATTACK
    ),
}


def extract_with(*stories):
    extract = Extract()
    extract.with_asthma("sure").visit(DAY, ED, ATTACK, "I10")
    for person, story in enumerate(stories):
        story(extract.with_asthma(person))
    return extract


def unclear(cohort):
    return [each for each in cohort.report.notices if "not counted as poor outcomes" in each]


@pytest.mark.parametrize("story", UNDERSTOOD)
def test_an_outcome_that_the_extract_settles_is_counted(story):
    cohort = extract_with(UNDERSTOOD[story]).build()
    assert outcomes(cohort)["0", 2020] == 1
    assert not unclear(cohort)


@pytest.mark.parametrize("said", UNCLEAR)
def test_one_that_it_does_not_settle_is_named(said):
    cohort = extract_with(UNCLEAR[said]).build()
    assert outcomes(cohort)["0", 2020] == 0
    [notice] = unclear(cohort)
    assert said in notice


def test_the_build_asks_only_if_enough_outcomes_are_at_stake():
    unknown, sure = [lambda c: c.visit(DAY, 0, ATTACK)] * 4, [lambda c: c.visit(DAY, ED, ATTACK)]
    extract = extract_with(*unknown, *sure * 20)
    with pytest.raises(InputError, match=r"(?s)the 21 that.*concept 0: 4.*--accept-unclear"):
        extract.build()
    assert extract.build(accept_unclear=True).report.events == 21
    assert extract_with(*unknown, *sure * 40).build().report.events == 41


def test_a_stay_that_is_billed_in_parts_is_one_stay():
    extract = Extract()
    for person, resumed in {"billed": "2021-01-01", "readmitted": "2021-01-02"}.items():
        chart = extract.with_asthma(person).visit("2020-12-27", STAY, ATTACK, until="2020-12-31")
        chart.visit(resumed, STAY, ATTACK, until="2021-01-04")
    chart.visit("2021-03-20", STAY, "I10", until="2021-03-31")
    chart.visit("2021-04-01", STAY, "I10", until="2021-04-03")
    cohort = extract.build()
    assert (outcomes(cohort)["billed", 2020], outcomes(cohort)["readmitted", 2020]) == (0, 1)
    assert values(cohort, "readmitted", 2021, "inpatient_stays", "longest_stay_days") == (2, 14)


@pytest.mark.parametrize(
    ("deaths", "years"),
    [
        (["2019-08-01", "2021-09-01"], [2019, 2020]),
        (["2019-08-01"], [2019, 2020, 2021]),
        (["2020-08-01"], [2019]),  # One later visit is more likely the mistake.
        (["2021-02-01"], [2019, 2020]),
        ([None], [2019, 2020]),
    ],
)
def test_a_death_gives_way_to_later_visits(deaths, years):
    extract = extract_with()
    ana = extract.with_asthma("ana", "2019-03-01")
    ana.visit("2020-03-01", CLINIC, ATTACK).visit("2021-03-01", CLINIC, ATTACK)
    for day in deaths:
        ana.add("death", death_date=day)
    assert [year for patient, year in outcomes(extract.build()) if patient == "ana"] == years


def test_a_patient_who_died_in_the_hospital_is_not_current():
    cohort = extract_with(
        lambda c: c.visit(DAY, STAY, ATTACK, discharge_to_concept_id=4216643)
    ).build()
    assert outcomes(cohort)["0", 2020] == 1
    assert ("0", 2021) not in outcomes(cohort)
