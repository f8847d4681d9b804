"""Who is in the cohort, and with which outcome."""

from datetime import date, timedelta

import pytest

from asthma_portal.errors import InputError
from cohorts.records.building.principal import PrincipalUnknown
from tests.cohorts.omop.extracts import (
    CLINIC,
    ED,
    ED_AND_STAY,
    PRINCIPAL,
    STAY,
    Extract,
    outcomes,
    values,
)


def test_asthma_is_the_papers_codes_or_their_concepts():
    asthma = ["493.00", "493.12", "493.82", "49390  ", "493.9", "J45909", "j45.20", "233678006.0"]
    others = ["493.20", "49322", "J44.9", "4930001", "Z82.5"]
    extract = Extract()
    for code in asthma + others:
        extract.patient(f"code {code.strip()} only").visit("2020-03-01", CLINIC, code)
    extract.patient("concept").diagnosis("2020-03-01", "", concept=317009)
    extract.patient("obstructive").diagnosis("2020-03-01", "493.20", concept=317009)
    found = set(extract.build().table.ids)
    assert found == {"concept", *(f"code {code.strip()} only" for code in asthma)}


def test_the_vocabulary_adds_descendants_of_asthma():
    extract = Extract()
    extract.with_asthma("coded")
    extract.patient("rare").diagnosis("2020-03-01", "", concept=2_000_000_001)
    assert extract.build().table.ids == ["coded"]
    extract.add("concept_ancestor", ancestor_concept_id=317009, descendant_concept_id=2_000_000_001)
    assert extract.build().table.ids == ["coded", "rare"]


def test_the_outcome_is_a_hospital_visit_mainly_for_asthma_in_the_next_year():
    extract = Extract()
    extract.with_asthma("ed").visit("2021-01-01", ED, "J45.901")
    extract.with_asthma("stay").visit("2021-12-31", STAY, "J45.902", "I10")
    extract.with_asthma("secondary").visit("2021-05-01", ED, "S93.401A", "J45.909")
    extract.with_asthma("clinic").visit("2021-05-01", CLINIC, "J45.901")
    extract.with_asthma("same year").visit("2020-12-31", ED, "J45.901")
    extract.with_asthma("quiet")

    def poor(**options):
        known = outcomes(extract.build(**options))
        assert all(outcome is None for (_, year), outcome in known.items() if year == 2021)
        assert all(outcome is not None for (_, year), outcome in known.items() if year == 2020)
        return {patient for (patient, _), outcome in known.items() if outcome}

    assert poor() == {"ed", "stay"}
    assert poor(outcome_diagnosis="any") == {"ed", "stay", "secondary"}


def test_visits_are_classified_by_the_meaning_of_their_concepts():
    settings = {
        STAY: (0, 1, 0),
        8717: (0, 1, 0),
        ED: (1, 0, 0),
        8870: (1, 0, 0),
        ED_AND_STAY: (1, 1, 0),
        581385: (0, 0, 1),  # An observation room.
    }
    extract = Extract()
    for concept in settings:
        extract.with_asthma(concept).visit("2021-06-01", concept, "J45.901")
    cohort = extract.build()
    for concept, counts in settings.items():
        features = ("ed_visits", "inpatient_stays", "outpatient_visits")
        assert values(cohort, str(concept), 2021, *features) == counts
        assert outcomes(cohort)[str(concept), 2020] == max(counts[:2])


def test_an_ed_visit_that_becomes_a_stay_is_one_visit_in_the_year_it_began():
    extract = Extract()
    ana = extract.with_asthma("ana", "2019-05-01")
    ana.visit("2020-12-31", ED, "J45.901", until="2021-01-01")
    ana.visit("2021-01-01", STAY, "J45.901", until="2021-01-04")
    bo = extract.with_asthma("bo").visit("2020-06-01", ED, "R06.02")
    bo.visit("2020-06-01", STAY, "J45.901", until="2020-06-03")
    cohort = extract.build()
    assert (outcomes(cohort)["ana", 2019], outcomes(cohort)["ana", 2020]) == (1, 0)
    counts = ("hospital_visits", "ed_visits", "inpatient_stays", "principal_asthma_stays")
    assert values(cohort, "bo", 2020, *counts) == (1, 1, 1, 1)


def test_those_who_died_that_year_are_left_out_and_the_dead_are_never_current():
    extract = Extract()
    extract.with_asthma("that year").add("death", death_date="2020-12-31")
    extract.with_asthma("next year").add("death", death_date="2021-01-01")
    extract.with_asthma("since", "2021-03-01").add("death", death_date="2022-01-02")
    cohort = extract.build()
    assert outcomes(cohort) == {("next year", 2020): 0}
    assert cohort.report.left_out_for_death == 2


def test_follow_up_runs_to_the_latest_visit_whatever_the_observation_periods_say():
    extract = Extract()
    extract.with_asthma("quiet").add(
        "observation_period",
        observation_period_start_date="2019-01-01",
        observation_period_end_date="2020-02-01",
    )
    extract.patient("other").visit("2021-12-31", CLINIC, "I10")
    cohort = extract.build(extract_end=None)
    assert outcomes(cohort) == {("quiet", 2020): 0}
    assert ("Extract ends", "2021-12-31") in cohort.report.facts


def test_a_next_year_only_partly_covered_is_unknown_until_the_end_is_set():
    extract = Extract()
    extract.with_asthma("quiet")
    extract.with_asthma("ed").visit("2021-12-30", ED, "J45.901")
    cohort = extract.build(extract_end=None)
    assert set(outcomes(cohort).values()) == {None}
    assert any("set its end date to 2021-12-31" in notice for notice in cohort.report.notices)
    assert outcomes(extract.build()) == {("ed", 2020): 1, ("quiet", 2020): 0, ("ed", 2021): None}


@pytest.mark.parametrize("stray", [date(2023, 6, 1), date(2999, 1, 1)])
def test_one_stray_visit_does_not_turn_unknown_outcomes_into_good_ones(stray):
    extract = Extract()
    ana = extract.with_asthma("ana")
    for days in range(1_200):
        ana.visit(date(2020, 12, 31) - timedelta(days), CLINIC)
    ana.visit(stray, CLINIC)
    cohort = extract.build(extract_end=None)
    assert outcomes(cohort) == {("ana", 2020): None}
    assert any("taken to end on 2020-12-31" in notice for notice in cohort.report.notices)


def test_dates_that_were_shifted_into_the_future_are_believed():
    extract = Extract()
    extract.with_asthma("ana", "2150-01-01").visit("2151-12-31", ED, "J45.901")
    assert outcomes(extract.build(extract_end=None))["ana", 2150] == 1


def test_current_patients_can_be_built_at_any_index_date():
    extract = Extract()
    ana = extract.with_asthma("ana", "2020-07-01")
    for day in ("2020-06-30", "2020-07-01", "2021-06-30", "2021-07-01"):
        ana.visit(day, ED, "R05")
    extract.with_asthma("too long ago", "2020-06-30")
    cohort = extract.build(index_date=date(2021, 6, 30))
    assert [key for key in outcomes(cohort) if key[1] == 2021] == [("ana", 2021)]
    assert values(cohort, "ana", 2021, "ed_visits", "days_since_ed_visit") == (2, 0)
    assert cohort.table.layout.periods[-1].end == date(2021, 6, 30)


@pytest.mark.parametrize(
    ("status", "cause"),
    [(0, "No diagnosis in the extract is marked"), (PRINCIPAL, "Every diagnosis is marked")],
)
def test_it_asks_when_principal_diagnoses_cannot_be_told(status, cause):
    extract = Extract()
    extract.with_asthma("ana").visit("2021-05-01", ED, "S93.401A", "J45.909")
    for row in extract.tables["condition_occurrence"]:
        row["condition_status_concept_id"] = status
    with pytest.raises(PrincipalUnknown, match=f"{cause}.*--outcome-diagnosis any"):
        extract.build()
    cohort = extract.build(outcome_diagnosis="any")
    assert outcomes(cohort)["ana", 2020] == 1
    assert values(cohort, "ana", 2021, "principal_asthma_ed_visits") == (None,)


def test_a_condition_type_can_mark_the_principal_diagnosis():
    extract = Extract()
    extract.with_asthma("first").visit("2021-05-01", STAY, "49392", "4019")
    extract.with_asthma("second").visit("2021-05-01", STAY, "4019", "49392")
    for row in extract.tables["condition_occurrence"]:
        is_first = row.pop("condition_status_concept_id")
        row["condition_type_concept_id"] = 38000200 if is_first else 38000201
    known = outcomes(extract.build())
    assert (known["first", 2020], known["second", 2020]) == (1, 0)


def test_an_extract_without_asthma_says_so():
    extract = Extract()
    extract.patient("ana").visit("2020-01-01", CLINIC, "I10")
    with pytest.raises(InputError, match="No living person in the extract has an asthma diagnosis"):
        extract.build()
