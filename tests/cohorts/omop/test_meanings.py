"""What a record says: by its concept, its answer and its unit, in whichever table it is."""

import pytest

from cohorts.records.codes.care import payer_tags
from cohorts.records.codes.lists import Code
from tests.cohorts.omop.extracts import Extract, values

DAY, YES, NO = "2020-06-01", 4188539, 4188540
UNKNOWN = "never smoker or unknown"


def each_patient(cases, record, *features):
    """Gives a patient to each case, whose last cell is the right value, and checks them all."""
    extract = Extract()
    for person, (*case, _) in enumerate(cases):
        record(extract.with_asthma(person), *case)
    cohort = extract.build()
    found = [values(cohort, str(person), 2020, *features) for person in range(len(cases))]
    found = [each if len(features) > 1 else each[0] for each in found]
    assert [(*case[:-1], value) for case, value in zip(cases, found, strict=True)] == cases
    return cohort


def concept(chart, name):
    if not isinstance(name, str):
        return name
    return chart.extract.named(2_000_000_000 + len(chart.extract.tables["concept"]), name)


def answered(chart, question, answer, code=""):
    cell = "value_as_string" if isinstance(answer, str) and answer.islower() else None
    cells = {cell: answer} if cell else {"value_as_concept_id": concept(chart, answer)}
    chart.observed(DAY, concept(chart, question), code, **cells)


def test_smoking_is_read_from_question_and_answer():
    cases = [
        ("Smokes tobacco daily", None, "current smoker"),
        ("Smokes tobacco daily", YES, "current smoker"),
        ("Smokes tobacco daily", "yes", "current smoker"),
        ("Smokes tobacco daily", NO, UNKNOWN),
        ("Smokes tobacco daily", "declined", UNKNOWN),
        ("Ex-smoker", YES, "former smoker"),
        ("Tobacco smoking status", "Ex-cigarette smoker", "former smoker"),
        ("Tobacco smoking status", "Ex-tobacco user", "former smoker"),
        ("Tobacco smoking status", "former", "former smoker"),
        ("Tobacco smoking status", "Moderate smoker (20 or less per day)", "current smoker"),
        ("Tobacco smoking status", "Current non-smoker", UNKNOWN),
        ("Tobacco user", "Tobacco user", "current smoker"),
        ("Tobacco user", "Non-smoker's second hand smoke syndrome", UNKNOWN),
        ("History of event", "Nicotine dependence", "former smoker"),
        ("Family history of clinical finding", "Smoker", UNKNOWN),
    ]
    each_patient(cases, answered, "smoking_status")


def test_a_no_is_not_a_finding():
    cases = [
        ("Homeless", None, "", 1),
        ("Homeless", YES, "", 1),
        ("Homeless", NO, "Z59.0", 0),
        ("Homeless", "n", "", 0),
        ("Housing status", "Homeless", "", 1),
        ("Screening for homelessness", None, "", 0),
    ]
    each_patient(cases, answered, "housing_problem")
    each_patient(
        [(0, 0), (1, 1)],
        lambda chart, number: chart.observed(DAY, 0, "Z59.0", value_as_number=number),
        "housing_problem",
    )


def test_a_value_is_converted_by_its_unit():
    cases = [
        (8, 8784, "", 8),
        (8, 0, "cells/µL", 8),
        (0, 8848, "10*3/uL", 0),
        (0.3, 8848, "", 300),
        (12, 0, "K/uL", 12_000),
        (0.3, 0, "x10^9/L", 300),
        (12, 0, "10³/mm³", 12_000),
        (0.3, 0, "", 300),
        (300, 0, "", 300),
        (0, 0, "", 0),
        (4, 8554, "%", None),
    ]

    def counted(chart, value, unit, text):
        chart.reading(DAY, "711-2", value, unit_concept_id=unit, unit_source_value=text)

    cohort = each_patient(cases, counted, "highest_eosinophils")
    assert any("Eosinophils: 1." in notice for notice in cohort.report.notices)
    each_patient(
        [(2.5, "L", None), (0.72, "%", 72), (72, "%", 72)],
        lambda chart, value, unit: chart.reading(DAY, "20152-5", value, unit_source_value=unit),
        "lowest_fev1_percent",
    )


def test_a_record_is_found_in_whichever_table_holds_it():
    extract = Extract()
    ana = extract.with_asthma("ana").observed(DAY, 4060985, "Z68.35")
    ana.observed(DAY, 0, "82668-5", value_as_number=12).observed(DAY, 0, "94640")
    ana.add("measurement", measurement_date=DAY, measurement_concept_id=4133840)
    extract.patient("bo").observed(DAY, 317009)
    extract.patient("di").add("measurement", measurement_date=DAY, measurement_concept_id=317009)
    cy = extract.with_asthma("cy").observed(DAY, extract.named(5, "Asthma action plan"), "311")
    cy.observed(DAY, extract.named(6, "Influenza vaccination declined"))
    extract.patient("relative").observed(DAY, 4167217, "Z82.5", value_as_concept_id=317009)
    cohort = extract.build()
    features = ("obesity", "asthma_control_test", "spirometry", "nebulizer_treatments")
    assert values(cohort, "ana", 2020, *features) == (1, 12, 1, 1)
    assert values(cohort, "cy", 2020, "spirometry") == (None,)  # There is no procedure table.
    assert values(cohort, "cy", 2020, "influenza", "anxiety_or_depression") == (0, 0)
    assert cohort.table.ids == ["ana", "bo", "cy", "di"]


def test_a_mapped_concept_outranks_a_source_value():
    cases = [
        (318800, "J10y400", (0, 0, 0)),
        (320128, "48210", (0, 0, 0)),
        ("Duodenal ulcer", "J120", (0, 0, 0)),
        (0, "J12..00", (0, 0, 0)),
        ("Lung infection", "J18.9", (0, 1, 0)),
        (123, "J189", (0, 1, 0)),
        (317009, "J45901", (0, 0, 1)),
        (317009, "J10", (0, 0, 0)),
    ]
    each_patient(
        cases,
        lambda chart, mapped, code: chart.diagnosis(DAY, code, concept(chart, mapped)),
        *("influenza", "pneumonia", "asthma_exacerbations"),
    )


def test_a_source_value_that_agrees_with_its_concept_adds_to_it():
    each_patient(
        [("J01.90", (1, 1)), ("J32.9", (1, 0)), ("J18.9", (1, 0))],
        lambda chart, code: chart.diagnosis(DAY, code, 4283893),
        *("sinusitis", "respiratory_infections"),
    )


def test_arformoterol_is_a_laba():
    each_patient(
        [(1111220, (1, 0)), (1154161, (0, 1))],
        lambda chart, drug: chart.drug(DAY, "", drug),
        *("laba_orders", "leukotriene_modifier_orders"),
    )


def test_a_reversal_takes_back_the_fill_that_it_matches():
    cases = [
        ({"05-01": [10], "05-02": [-10]}, (0, 0)),
        ({"05-01": [10, -10, 10]}, (1, 10)),
        ({"05-01": [10, 10], "05-02": [-10, -10]}, (0, 0)),
        ({"05-01": [10], "05-02": [-30]}, (1, 10)),
        ({"01-01": [10], "05-02": [-10]}, (1, 10)),
        ({"05-01": [-10], "05-02": [10]}, (1, 10)),
    ]

    def filled(chart, fills):
        for day, quantities in fills.items():
            for quantity in quantities:
                chart.drug(f"2020-{day}", "Prednisone tablet", quantity=quantity)

    each_patient(cases, filled, "systemic_steroid_orders", "systemic_steroid_units")


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("no charge", "self_paid"),
        ("masshealth", "public"),
        ("department of defense", "public"),
        ("indian health service or tribe", "public"),
        ("aetna medicaid", "public"),
        ("aetna", "private"),
        ("acme", "unread"),
    ],
)
def test_a_payer_is_never_private_by_default(name, kind):
    assert payer_tags(Code(name=name)) == {kind}
