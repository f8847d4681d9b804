"""Patients whose claims were worked out one by one. Each also has an office visit in February."""

import pytest

from tests.cohorts.claims.exports import ASTHMA, ATTACK, PNEUMONIA, SOUTH, SPRAIN, Export
from tests.cohorts.omop.extracts import OUTCOME, values

EXPORT, EXPECTED = Export(), {}
D1, D2, D3, D4, D5, D9 = (f"2020-06-0{day}" for day in (1, 2, 3, 4, 5, 9))
NEXT_YEAR = "2021-06-01"
NAMES = {
    "eds": "ed_visits",
    "stays": "inpatient_stays",
    "days": "inpatient_days",
    "events": "hospital_visits",
    "admitted": "ed_admissions",
    "clinic": "outpatient_visits",
    "mainly_eds": "principal_asthma_ed_visits",
    "mainly_stays": "principal_asthma_stays",
    "outcome": OUTCOME,
}


def patient(name, **expected):
    EXPECTED[name] = {NAMES.get(short, short): value for short, value in expected.items()}
    return EXPORT.with_asthma(name)


# What starts an ED visit, and what starts a stay.
for code in ("0450", "0451", "0452", "0459", "0981", "450", "981", "450.0"):
    patient(f"revenue {code}", eds=1, clinic=1).ed(D1, SPRAIN, revenue_center_code=code)
patient("revenue 0456", eds=0, urgent_care_visits=1).ed(D1, SPRAIN, revenue_center_code="456")
for code, eds in {"99281": 1, "99285": 1, "G0380": 1, "G0384": 1, "99291": 0, "G0379": 0}.items():
    patient(f"clinician's {code}", eds=eds).clinician(D1, "22", SPRAIN, hcpcs_code=code)
patient("facility's CPT", eds=1).facility(D1, "131", SPRAIN, hcpcs_code="99283")
patient("place 23", eds=1).clinician(D1, "23", SPRAIN)
patient("facility's place 23", eds=0).facility(D1, "131", SPRAIN, place_of_service_code="23")
for code, stays in {"111": 1, "0111": 1, "11I": 1, "121": 1, "211": 0, "131": 0}.items():
    patient(f"bill {code}", stays=stays).facility(D1, code, SPRAIN, until=D3)
for code, stays in {"202": 1, "3": 1, "141-2": 1, "000": 0, "999": 0}.items():
    patient(f"DRG {code}", stays=stays).facility(D1, "", SPRAIN, drg_code=code)
patient("nursing facility's DRG", stays=0, clinic=1).facility(D1, "211", SPRAIN, drg_code="202")
patient("clinician's DRG", stays=0).clinician(D1, "21", SPRAIN, drg_code="202")
patient("place 21 alone", stays=0, clinic=1, outcome=0).clinician(D1, "21", ATTACK).clinician(
    NEXT_YEAR, "21", ATTACK
)
patient("replaced bill", eds=1, mainly_eds=0).ed(D1, ATTACK, claim_id="A").facility(
    D1, "137", PNEUMONIA, revenue_center_code="0450", claim_id="A"
)
patient("no claim type", stays=1).stay(D1, D3, SPRAIN, claim_type="")
patient("place 02 as 2", telehealth_visits=1).clinician(D1, "2", SPRAIN)
patient("office CPT, no place", clinic=2).clinician(D1, "", SPRAIN, hcpcs_code="99213")

# One visit, from many lines.
(
    patient("ED of many lines", eds=1, all_visits=2, chest_x_rays=1)
    .ed(D1, SPRAIN, claim_id="a")
    .ed(D1, SPRAIN, claim_id="a", revenue_center_code="0320", hcpcs_code="71046")
    .clinician(D1, "23", SPRAIN, hcpcs_code="99284")
    .clinician(D1, "23", SPRAIN, hcpcs_code="71046")
    .clinician(D1, "41", SPRAIN)
)
(
    patient("ED past midnight", eds=1, all_visits=2)
    .ed(D1, SPRAIN, until=D2, claim_id="a", claim_line_start_date=D1)
    .ed(D1, SPRAIN, until=D2, claim_id="a", claim_line_start_date=D2)
    .clinician(D2, "23", SPRAIN)
)
patient("ED again next day", eds=2).ed(D1, SPRAIN).ed(D2, SPRAIN)
(
    patient("rounds join the stay", stays=1, days=4, all_visits=2, asthma_inpatient_stays=1)
    .stay(D1, D5, PNEUMONIA)
    .clinician(D2, "21", ASTHMA)
    .clinician(D5, "21", PNEUMONIA)
)
patient("office and laboratory", all_visits=2, clinic=2).clinician(D1, "81", SPRAIN).clinician(
    D1, "11", SPRAIN
)
(
    patient("starts at admission", days=2, days_since_inpatient_stay=211, all_visits=2)
    .stay(D1, D5, SPRAIN, claim_id="a", claim_line_start_date=D2, admission_date=D3)
    .stay(D1, D5, SPRAIN, claim_id="a", claim_line_start_date=D2)
)
patient("starts at the line", days_since_ed_visit=205).ed(
    D1, SPRAIN, until="2020-06-30", claim_line_start_date=D9
)
patient("starts at the claim", days=4).stay(
    D1, D5, SPRAIN, admission_date="1900-01-01", discharge_date="9999-12-31"
)

# ED, then admitted.
ONE = {"events": 1, "stays": 1, "admitted": 1}
patient("ED on the stay's bill", **ONE).stay(D1, D3, SPRAIN, revenue_center_code="0450")
patient("ED on its own bill", **ONE).ed(D1, SPRAIN).stay(D1, D3, SPRAIN)
patient("ED clinician, same day", **ONE).clinician(D1, "23", SPRAIN).stay(D1, D3, SPRAIN)
patient("ED clinician, day before", **ONE).clinician(D1, "23", SPRAIN).stay(D2, D3, SPRAIN)
patient("ED sends on", **ONE).ed(D1, SPRAIN, to="2").stay(D2, D3, SPRAIN, at=SOUTH)
patient("ED sends home", events=2, admitted=0).ed(D1, SPRAIN).stay(D2, D3, SPRAIN)

# Merging and transfers.
patient("overlapping", stays=1, days=8).stay(D1, D4, SPRAIN).stay(D3, D9, SPRAIN)
patient("back the same day", stays=1).stay(D1, D3, SPRAIN).stay(D3, D9, SPRAIN)
patient("still a patient", stays=1, days=8).stay(D1, D3, SPRAIN, to="30").stay(D4, D9, SPRAIN)
patient("readmitted next day", stays=2, days=7).stay(D1, D3, SPRAIN).stay(D4, D9, SPRAIN)
patient("transferred", stays=1, days=8).stay(D1, D3, SPRAIN, to="2").stay(D3, D9, SPRAIN, at=SOUTH)
patient("another facility", stays=2).stay(D1, D3, SPRAIN).stay(D3, D9, SPRAIN, at=SOUTH)
(
    patient("next bill, next year", stays=1, outcome=0)
    .stay("2020-12-28", "2020-12-31", ATTACK, to="30")
    .stay("2021-01-01", "2021-01-04", ATTACK, admission_date="2020-12-28")
)

# Principal against first.
patient("principal", mainly_eds=1, outcome=1).ed(D1, ATTACK).stay(NEXT_YEAR, NEXT_YEAR, ATTACK)
patient("25th", asthma_ed_visits=1, mainly_eds=0).ed(D1, SPRAIN, diagnosis_code_25=" j45.909 ")
(
    patient("only the clinician's first", asthma_ed_visits=1, mainly_eds=0, outcome=0)
    .ed(D1, SPRAIN)
    .clinician(D1, "23", ATTACK)
    .stay(NEXT_YEAR, NEXT_YEAR, PNEUMONIA)
    .clinician(NEXT_YEAR, "23", ATTACK)
)
(
    patient("the stay's bill covers the ED", mainly_stays=0, **ONE)
    .clinician(D1, "23", ATTACK)
    .stay(D1, D4, PNEUMONIA, admission_date=D2)
)
patient("first stands in", outcome=1).clinician(NEXT_YEAR, "23", ATTACK, SPRAIN)
(
    patient("but not the radiologist's", outcome=0)
    .clinician(NEXT_YEAR, "23", ATTACK, hcpcs_code="71046")
    .clinician(NEXT_YEAR, "23", PNEUMONIA, hcpcs_code="99284")
)
patient("clinic on an ED's day", mainly_eds=0, clinic=2).ed(D1, SPRAIN).facility(D1, "131", ATTACK)
patient("wrong code type", mainly_eds=1).ed(D1, ATTACK, diagnosis_code_type="icd-10-pcs")
patient("ICD-9", mainly_eds=1, cystic_fibrosis=0).ed(
    D1, "49392", "E8490", diagnosis_code_type="icd-9-cm"
)
patient("ICD-10", cystic_fibrosis=1).ed(D1, SPRAIN, "E849")
for day, found in {"2020-12-31": 1, "2021-01-02": 0, "": 0}.items():
    patient(f"ventilated on {day or None}", mechanical_ventilation=found).stay(
        "2020-12-30", "2021-01-03", PNEUMONIA, procedure_code_3="5A1935Z", procedure_date_3=day
    )

# Reversals and denials.
for claim in ("a", "a-R", "b"):
    patient(f"reversed as {claim}", outcome=0).ed(NEXT_YEAR, ATTACK, claim_id="a").ed(
        NEXT_YEAR, ATTACK, claim_id=claim, paid_amount=-100, paid_date="2021-09-01"
    )
for claim in ("a", "b"):
    (
        patient(f"bundled line, reversed as {claim}", eds=0, all_visits=1)
        .ed(D1, ATTACK, claim_id="a", paid_amount=0)
        .ed(D1, ATTACK, claim_id="a", revenue_center_code="0250")
        .ed(D1, ATTACK, claim_id=claim, paid_amount=0)
        .ed(D1, ATTACK, claim_id=claim, revenue_center_code="0250", paid_amount=-100)
    )
patient("paid again", eds=1).ed(D1, ATTACK).ed(D1, ATTACK, paid_amount=-100).ed(D1, ATTACK)
(
    patient("corrected", eds=1, asthma_ed_visits=0)
    .ed(D1, ATTACK)
    .ed(D1, ATTACK, paid_amount=-100)
    .ed(D1, SPRAIN, bill_type_code="137")
)
(
    patient("one line reversed", eds=1, chest_x_rays=0)
    .ed(D1, ATTACK, claim_id="a")
    .ed(D1, ATTACK, claim_id="a", hcpcs_code="71046")
    .ed(D1, ATTACK, claim_id="a", hcpcs_code="71046", paid_amount=-100)
)
patient("reversal alone", eds=1).ed(D1, ATTACK).ed(D9, ATTACK, paid_amount=-100)
patient("voided", stays=0).stay(D1, D3, ATTACK).facility(D1, "118", ATTACK, until=D3, paid_amount=0)
patient("deductible, reversed", eds=0).ed(D1, ATTACK, paid_amount=0, allowed_amount=90).ed(
    D1, ATTACK, paid_amount=0, allowed_amount=-90
)
patient("denied", outcome=1).ed(NEXT_YEAR, ATTACK, paid_amount=0, allowed_amount=0)
patient("denied, then paid", eds=1).ed(D1, ATTACK, paid_amount=0).ed(D1, ATTACK)

# Fills.
patient("NDC without zeros", saba_orders=2).fill(D1, "85113201").fill(D9, "85113201.0")
patient("fill reversed", saba_orders=1).fill(D1).fill(D1, paid_amount=-30).fill(D9)
patient("quantity reversed", saba_orders=0).fill(D1).fill(D1, quantity=-1, paid_amount=0)
patient("reversed later", saba_orders=0).fill(D1).fill(D5, paid_amount=-30)
patient("no quantity", saba_orders=0).fill(D1, quantity="").fill(D1, quantity="", paid_amount=-30)
(
    patient("fill billed again", saba_orders=1)
    .fill(D1, claim_id="a")
    .fill(D1, claim_id="a", paid_amount=-30)
    .fill(D1, claim_id="a")
)
patient("fill sent twice", saba_orders=1).fill(D1, claim_id="a").fill(D1, claim_id="a")
patient("fill denied", saba_orders=0).fill(D1, paid_amount=0, allowed_amount=0)
patient("fill denied, then paid", saba_orders=1).fill(D1, paid_amount=0).fill(D1)
patient("member paid all", saba_orders=2).fill(D1, paid_amount=0, allowed_amount=4).fill(
    D9, paid_amount=0
)
patient("named drug", antibiotic_orders=1).fill(D1, "1", ndc_description="Amoxicillin 500 mg")


@pytest.fixture(scope="module")
def cohort():
    return EXPORT.build()


@pytest.mark.parametrize("name", EXPECTED)
def test_patient(cohort, name):
    expected = EXPECTED[name]
    assert dict(zip(expected, values(cohort, name, 2020, *expected), strict=True)) == expected


def test_the_report_says_what_was_left_out_and_what_stood_in(cohort):
    said = " ".join(cohort.report.notices)
    assert "Pharmacy claim lines that were denied, and are left out: 2." in said
    assert "Pharmacy claim lines that are reversals, or were reversed, and are left out: 8." in said
    assert "only a clinician billed, and that are not counted as stays: 3." in said
    assert "first diagnosis of the clinician" in cohort.report.principal_rule
