"""Features of patients whose values were worked out from their records, one by one."""

import random
from datetime import date, timedelta

import pandas as pd
import pytest

from cohorts.records.asthma import ASTHMA
from cohorts.records.asthma.drugs import drug_tags
from cohorts.records.codes.lists import Code
from tests.cohorts.omop.extracts import (
    CLINIC,
    ED,
    ED_AND_STAY,
    OUTCOME,
    STAY,
    Extract,
    rows_of,
    values,
)


def test_a_patient_with_a_hard_year():
    extract = Extract()
    ana = extract.patient("ana", 2008, gender_concept_id=8532, ethnicity_concept_id=38003563)
    ana.visit("2016-06-01", CLINIC, "J45.20", "L20.9")
    ana.visit("2019-12-31", ED, "J45.901")
    ana.visit("2020-01-01", CLINIC, "J45.40", "J01.90", provider_id=1)
    ana.visit("2020-03-01", CLINIC, "Z00.129", "J45.40", provider_id=1)
    ana.visit("2020-04-10", STAY, "J45.41", until="2020-04-13", provider_id=2)
    ana.visit("2020-08-01", ED, "S93.401A", provider_id=3)
    ana.visit("2020-11-12", ED_AND_STAY, "J18.9", "J45.40", until="2020-11-14", provider_id=2)
    ana.drug("2020-01-01", "Fluticasone inhaler", quantity=1, provider_id=1)
    ana.drug("2020-04-13", "Prednisone 20 mg tablet", quantity=10, provider_id=2)
    ana.drug("2020-11-14", "Prednisone 20 mg tablet", quantity=15, provider_id=2)
    ana.drug("2020-12-21", "Albuterol HFA", quantity=2, provider_id=4)
    ana.drug("2020-08-01", "Ibuprofen", quantity=20, provider_id=3)
    ana.reading("2020-04-10", "59408-5", 0.89).reading("2020-11-12", "59408-5", 93)
    ana.reading("2020-11-12", "59408-5", 0)
    ana.add(
        "payer_plan_period", payer_plan_period_start_date="2015-01-01", payer_source_value="CHIP"
    )
    expected = {
        "age": 12,
        "sex": "female",
        "ethnicity": "Hispanic",
        "race": "unknown or not reported",
        "insurance": "public",
        "smoking_status": "never smoker or unknown",
        "asthma_duration": 4,
        "ed_visits": 2,
        "ed_visits_90_days": 1,
        "asthma_ed_visits": 1,
        "principal_asthma_ed_visits": 0,
        "days_since_ed_visit": 49,
        "inpatient_stays": 2,
        "average_stay_days": 2.5,
        "outpatient_visits": 2,
        "major_asthma_visits": 3,  # January's clinic visit, and both stays.
        "providers_seen": 3,
        "asthma_exacerbations": 1,
        "eczema": 1,
        "sinusitis": 1,
        "pneumonia": 1,
        "obesity": 0,
        "asthma_medication_orders": 4,
        "distinct_asthma_medications": 3,
        "asthma_medication_units": 28,
        "asthma_prescribers": 3,
        "systemic_steroid_units": 25,
        "days_since_saba": 10,
        "controller_percent": 50,
        "distinct_medications": 4,
        "lowest_oxygen_saturation": 89,
        "bmi": None,
    }
    found = values(extract.build(), "ana", 2020, *expected)
    assert dict(zip(expected, found, strict=True)) == expected


def test_the_catalog_has_at_least_100_features_with_their_own_names_and_words():
    assert len(ASTHMA.features) >= 100
    assert len({feature.name for feature in ASTHMA.features}) == len(ASTHMA.features)
    assert len({feature.wording.label for feature in ASTHMA.features}) == len(ASTHMA.features)


def test_a_code_mapped_to_two_condition_rows_is_one_visit_and_one_diagnosis():
    extract = Extract()
    ana = extract.patient("ana").visit("2020-05-01", ED)
    for concept in (317009, 257581):
        ana.diagnosis("2020-05-01", "J45.901", concept, visit=1, status=32902)
    counts = ("asthma_ed_visits", "asthma_exacerbations", "distinct_diagnoses")
    assert values(extract.build(), "ana", 2020, *counts) == (1, 1, 1)


@pytest.mark.parametrize(
    ("name", "route", "is_controller"),
    [
        ("fluticasone propionate 0.11 mg/actuat metered dose inhaler", "", True),
        ("fluticasone", "inhalation", True),
        ("fluticasone / salmeterol", "oral", False),
        ("fluticasone propionate 0.05 mg/actuat metered dose nasal spray", "inhalation", False),
        ("fluticasone", "nasal", False),
        ("fluticasone propionate 0.5 mg/ml topical cream", "", False),
        ("budesonide 3 mg delayed release oral capsule", "", False),
        ("fluticasone", "", False),
    ],
)
def test_a_steroid_is_a_controller_only_when_inhaled(name, route, is_controller):
    assert ("controller" in drug_tags(Code(name=name, qualifier_name=route))) == is_controller


def test_drugs_are_known_by_the_vocabularys_names_and_are_blank_without_them():
    extract = Extract()
    extract.with_asthma("ana").drug("2020-03-01", "", 2_000_000_001)
    assert values(extract.build(), "ana", 2020, "ics_orders") == (None,)
    extract.add("concept", concept_id=2_000_000_001, concept_name="Budesonide Dry Powder Inhaler")
    assert values(extract.build(), "ana", 2020, "ics_orders", "saba_orders") == (1, 0)


def test_what_the_extract_never_records_is_missing_and_not_0():
    extract = Extract()
    extract.with_asthma("ana").drug("2020-03-01", "Albuterol inhaler", quantity=0, provider_id=0)
    extract.with_asthma("bo")
    cohort = extract.build()
    features = ("saba_orders", "saba_units", "asthma_prescribers", "spirometry")
    assert values(cohort, "ana", 2020, *features) == (1, None, None, None)
    assert values(cohort, "bo", 2020, *features) == (0, None, None, None)
    reasons = {label: each.reason for each in cohort.report.omissions for label in each.features}
    assert reasons["spirometry"] == "There are no procedure records."


def test_a_stay_over_new_year_counts_only_as_far_as_it_was_known():
    extract = Extract()
    ana = extract.with_asthma("ana")
    ana.visit("2020-12-30", STAY, "J45.902", until="2021-01-03", coded_on="2021-01-03")
    features = ("inpatient_stays", "inpatient_days", "asthma_inpatient_stays", OUTCOME)
    assert values(extract.build(), "ana", 2020, *features) == (1, 1, 0, 0)


def test_area_measures_and_details_are_joined_from_the_sites_own_tables():
    extract = Extract()
    extract.with_asthma("7", location_id=1)
    extract.with_asthma("8", location_id=2)
    extract.add("location", location_id=1, zip="02139-4307")
    extract.add("area_measures", **{"ZIP": 2139, "Town": "Cambridge", "Poverty percent": "24.5%"})
    extract.add("patient_details", person_id=8, name="Test Patient")
    cohort = extract.build()
    assert values(cohort, "7", 2020, "area_poverty_percent") == (24.5,)
    assert values(cohort, "8", 2020, "area_poverty_percent") == (None,)
    assert cohort.table.details["name"].tolist() == ["", "Test Patient"]


CODES = ["J45.909", "J45.901", "J45.52", "I10", "F17.210", "Z87.891", "J18.9", "unmapped 1", "?"]
DRUGS = ["Albuterol inhaler", "Prednisone tablet", "Fluticasone inhaler", "Ibuprofen", "00054"]


def random_extract(seed, known_until):
    """The same lives for a seed, as they were recorded by that day."""
    rng, extract = random.Random(seed), Extract()

    def later(day, most):
        return day + timedelta(rng.randint(0, most))

    for person in range(40):
        chart = extract.with_asthma(person, date(2019, 3, 1))
        for _ in range(25):
            day = later(date(2019, 3, 2), 1_000) if rng.random() < 0.7 else date(2020, 12, 28)
            day = later(day, 6)
            setting, codes = rng.choice([CLINIC, ED, STAY, ED_AND_STAY, 0]), rng.sample(CODES, 2)
            dates = {"until": later(day, 5), "coded_on": later(day, 5)}
            chart.visit(day, setting, *codes, **dates, provider_id=rng.randint(0, 4))
            chart.diagnosis(later(day, 3), rng.choice(CODES))
            chart.drug(later(day, 3), rng.choice(DRUGS), quantity=rng.randint(-2, 3))
            chart.part(later(day, 2), rng.choice([ED, STAY, CLINIC]))
            chart.reading(day, "39156-5", rng.randint(15, 40))
        chart.drug(date(2021, 1, 1), "Prednisone", days_supply=5, refills=1, provider_id=1)
        chart.add(
            "payer_plan_period",
            payer_plan_period_start_date=(start := later(date(2020, 1, 1), 500)),
            payer_plan_period_end_date=later(start, 400),
            payer_source_value=rng.choice(["Medicaid", "Self-pay", "Acme"]),
        )
    for rows in extract.tables.values():
        rows[:] = [_as_known(row, known_until) for row in rows if _began(row) <= known_until]
    return extract


def _began(row):
    return min((cell for cell in row.values() if isinstance(cell, date)), default=date.min)


def _as_known(row, day):
    return {name: min(cell, day) if isinstance(cell, date) else cell for name, cell in row.items()}


@pytest.mark.parametrize(
    ("seed", "index_date"),
    [
        (0, date(2020, 12, 31)),
        (1, date(2020, 12, 31)),
        (2, date(2020, 2, 29)),
        (3, date(2021, 1, 2)),
    ],
)
def test_nothing_after_the_index_date_changes_a_feature(seed, index_date):
    """A year's end is also checked in a cohort built much later, as a model learns from it."""
    then = random_extract(seed, index_date).build(
        extract_end=index_date, index_date=index_date, accept_unclear=True
    )
    is_year_end = (index_date.month, index_date.day) == (12, 31)
    now = random_extract(seed, date.max).build(
        index_date=None if is_year_end else index_date, accept_unclear=True
    )

    def features(cohort):
        rows = rows_of(cohort).drop(columns=OUTCOME).astype(object)
        return rows[rows.index.get_level_values(1) <= index_date.year]

    assert len(features(then)) > 60
    pd.testing.assert_frame_equal(features(now), features(then))
