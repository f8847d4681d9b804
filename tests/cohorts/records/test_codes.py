"""Codes are matched within their system, and drugs are known by NDC and RxNorm code."""

import pytest

from cohorts.records.asthma import ASTHMA
from cohorts.records.asthma.drugs import CHOICES, PRODUCTS, drug_tags, product_name
from cohorts.records.codes import care
from cohorts.records.codes.findings import diagnosis_tags, observation_tags
from cohorts.records.codes.lists import Code, spellings
from tools.drug_products import derive

CLASSES = {"saba", "sama", "ics", "laba", "lama", "nebulized", "nasal_steroid", "systemic_steroid"}


def coded(*codings, **more):
    """Each coding is a system and a value, or only a value."""
    parts = (each.rpartition(" ") for each in codings)
    return Code(spellings=spellings((value, system) for system, _, value in parts), **more)


def classes(code):
    return " ".join(sorted(drug_tags(code) & {*CLASSES, "unread", "unnamed"}))


@pytest.mark.parametrize(
    ("coding", "tags"),
    [
        ("ICD9 493.90", "asthma"),
        ("49390", "asthma"),
        ("local 49390", "unread"),
        ("local 195967001", "unread"),
        ("RxNorm 49390", "unread"),
        ("SNOMED 49390", "unread"),
        ("SNOMED 233678006", "asthma"),
        ("SNOMED 707447008", "asthma exacerbation severe_persistent_asthma"),
        ("SNOMED 10692761000119107", "copd"),
        ("SNOMED 38341003", "hypertension"),
        ("SNOMED 444814009", "airway_infection sinusitis"),
        ("ICD10 E84.8", "cystic_fibrosis"),
        ("ICD9 E848", "unread"),
    ],
)
def test_a_diagnosis_is_read_in_its_own_system(coding, tags):
    assert diagnosis_tags(ASTHMA.diagnoses, coded(coding)) == {"diagnosis", *tags.split()}


@pytest.mark.parametrize(
    "name", ["asthma ruled out", "cough, r/o asthma", "risk for asthma attack", "asthma education"]
)
def test_a_name_that_only_mentions_asthma_is_no_diagnosis_of_it(name):
    assert diagnosis_tags(ASTHMA.diagnoses, Code(name=name)) == {"diagnosis"}
    assert "asthma" in diagnosis_tags(ASTHMA.diagnoses, coded("ICD10 J45.909", name=name))


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("ED to Hosp-Admission", "ed stay"),
        ("ED follow-up", "unread"),
        ("Outpatient ED", "ed"),
        ("Pre-Inpatient", "unread"),
        ("Post-hospitalization clinic", "outpatient"),
        ("Follow-up video visit", "outpatient telehealth"),
    ],
)
def test_a_visit_before_or_after_hospital_care_is_not_that_care(name, tags):
    assert care.visit_tags(coded(name.split()[0], name=name.lower())) == set(tags.split())


def test_visits_payers_and_other_records_are_read_in_their_own_systems():
    visits = {"ActCode ACUTE": "stay", "ActCode NONAC": "stay", "ActCode OBSENC": "outpatient"}
    visits |= {"ActCode HH": "elsewhere", "local ED": "ed", "local ACUTE": "unread"}
    assert {each: min(care.visit_tags(coded(each))) for each in visits} == visits
    ward_round = coded("ActCode HH", name="inpatient ward round")
    assert care.visit_tags(Code(name=ward_round.name, mapped=ward_round)) == {"elsewhere"}
    payers = {"SOPT 21": "public", "SOPT 512": "private", "SOPT 81": "self_paid"}
    payers |= {"SOPT 71": "unread", "local 21": "unread", "21": "unread"}
    assert {each: min(care.payer_tags(coded(each))) for each in payers} == payers
    assert care.procedure_tags(ASTHMA.procedures, coded("CPT 94010")) == {"spirometry"}
    assert care.procedure_tags(ASTHMA.procedures, coded("local 94010")) == {"unread"}
    assert not care.measurement_tags(ASTHMA.readings, coded("local 711-2"))
    assert care.vaccine_tags(coded("CVX 140"))
    assert not care.vaccine_tags(coded("140"))
    status = coded("LOINC 72166-2", qualifier_spellings=coded("SNOMED 8517006").spellings)
    assert observation_tags(ASTHMA.diagnoses, status) == {"smoking", "former_smoker"}


@pytest.mark.parametrize(
    ("coding", "expected"),
    [
        *[(each, "saba") for each in ("00173068220", "0173-0682-20", "173068220", "173068220.0")],
        *[(f"NDC {each}", "saba") for each in ("0173068220", "59310-579-22", "5931057922")],
        ("NDC 00173068299", "saba"),  # A size that no list has.
        ("NDC 69097014260", "saba"),
        ("RxNorm 745679", "saba"),
        ("NDC 00186037020", "ics laba"),
        ("NDC 00487020101", "nebulized saba sama"),
        ("NDC 00597007541", "lama"),
        ("NDC 00054327099", "nasal_steroid"),
        ("NDC 00054472825", "systemic_steroid"),
        ("NDC 00168000415", ""),  # Triamcinolone cream.
        ("NDC 61314063705", ""),  # Prednisolone eye drops.
        ("NDC 00071015523", "unnamed"),
        ("RxNorm 314076", "unnamed"),
        ("RxNorm 41126", "unread"),  # Fluticasone, by no route.
        ("local 745679", "unread"),
        ("local 00173068220", "unread"),
        ("RxNorm 173068220", "unnamed"),
        ("8640", "unread"),
        ("NDC 0", "unread"),
    ],
)
def test_a_drug_is_known_by_its_code(coding, expected):
    assert classes(coded(coding)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (coded("NDC 00173071920", name="fluticasone propionate"), "ics"),
        (coded("NDC 61314063705", name="prednisolone"), ""),
        (coded("NDC 00173068220", name="prednisone"), "systemic_steroid"),
        (coded("745679", name="lisinopril"), ""),
        (coded("RxNorm 41126", "RxNorm 36117", "RxNorm 896209"), "ics laba"),
        (coded("RxNorm 435", "RxNorm 7213"), "saba sama"),
        (Code(name="fluticasone", qualifier_spellings=coded("SNOMED 447694001").spellings), "ics"),
        (Code(name="prednisolone acetate 1% drops"), ""),
        (Code(name="methylpred 4mg dosepk"), "systemic_steroid"),
        (Code(name="tobramycin-dexamethasone"), ""),
        (Code(name="dexamethasone", qualifier_name="ou"), ""),
        (Code(name="ipratropium 0.06% spray"), ""),
        (Code(name="tiotropium 18 mcg capsule"), "lama"),
        (Code(name="breztri aerosphere"), "ics laba lama"),
    ],
)
def test_a_name_and_its_codes_are_read_together(code, expected):
    assert classes(code) == expected


def test_no_product_for_the_skin_eye_ear_or_nose_is_an_asthma_drug():
    names = [line.split("\t")[0] for line in PRODUCTS.path.read_text().splitlines()]
    local = ("topical", "ophthalmic", " otic", "nasal", "rectal")
    found = [name for name in names if any(word in name for word in local)]
    assert len(found) > 300
    assert not [name for name in found if "asthma_drug" in drug_tags(Code(name=name))]


def test_each_choice_is_a_class_of_its_own():
    tags = {frozenset(drug_tags(each.like)) for each in CHOICES.values()}
    assert len(tags - {frozenset(), frozenset(["unread"])}) == len(CHOICES)


def test_the_table_has_one_name_for_all_of_a_products_sizes(tmp_path):
    (tmp_path / "rxnorm.csv").write_text("rxcui,name\n7,60 ACTUAT Tiotropium Inhalation Spray\n")
    (tmp_path / "ndc_fda.csv").write_text(
        "ndc11,substances,form,route\n"
        '11111000101,LEVALBUTEROL,"AEROSOL, METERED",ORAL\n'
        '11111000102,LEVALBUTEROL,"AEROSOL, METERED",ORAL\n'
        "11111000201,PREDNISOLONE,TABLET,ORAL\n11111000202,PREDNISOLONE,SUSPENSION,OPHTHALMIC\n"
        "11111000301,DEXAMETHASONE,KIT,\n"
    )
    lines = [line for line in derive(tmp_path).splitlines() if not line.startswith("albuterol")]
    assert lines == [
        "levalbuterol inhalation aerosol\t\t111110001",
        "tiotropium inhalation spray\t7\t",
    ]
    assert product_name(coded("NDC 00054472825")) == "prednisone 5 mg oral tablet"
