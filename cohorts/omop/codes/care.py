"""Visits, payers, procedures and measurements."""

from dataclasses import dataclass, replace

from cohorts.omop.codes.lists import Code, CodeList, tags_in

HOSPITAL = (
    CodeList("ed", r"(ER|ED|ERIP|EI)$", "emergency", (9203, 8870, 581381, 262)),
    CodeList(
        "stay",
        r"(IP|ERIP|EI)$",
        "inpatient|intensive care",
        (9201, 8717, 581379, 581383, 32037, 262),
    ),
)
OUTPATIENT = (
    CodeList(
        "outpatient",
        "OP$",
        "outpatient|ambulatory|office|clinic|health center|observation",
        (9202, 8756, 581477, 38004207, 8883, 8940, 8716, 8761, 8966, 5084, 581385),
    ),
    CodeList("urgent", "", "urgent care", (8782, 38004265)),
    CodeList("telehealth", "", "telehealth|telemedicine", (5083, 722455)),
)
# Home, pharmacy, laboratory, ambulance and long-term care: known, and none of the above.
ELSEWHERE = CodeList(
    "elsewhere",
    names="ambulance|transport|non-hospital",
    concepts=(581476, 581458, 32036, 581478, 42898160, 8863, 8676, 8546),
)

# The first that fits wins. A payer that has a name and fits none is taken to be private.
PAYERS = (
    CodeList("self_paid", "", r"self.?pa|no.insurance|uninsured|charity|no payment|none$"),
    CodeList(
        "public",
        names=r"medicare|medicaid|medi-cal|dual.eligible|s?chip\b|tricare|veteran|government|public",
        concepts=(280, 289),
    ),
    CodeList("unread", names="unknown|unavailable|missing|other$"),
    CodeList("private", names="[a-z]", concepts=(327,)),
)

PROCEDURES = (
    CodeList("spirometry", "(94010|94060|94070|94375)$", "spirometry", (4133840,)),
    CodeList("nebulizer", "(94640|94644)$", "nebulizer therapy|inhalation treatment", (4206920,)),
    CodeList(
        "chest_x_ray",
        r"710(10|20|4[5-8])$",
        "chest x-ray|radiologic examination, chest",
        (4163872,),
    ),
    CodeList(
        "ventilation",
        r"(31500|9400[23]|9604|967[012])$|5A19[345]5Z|0BH1[78]EZ",
        "mechanical ventilation|endotracheal intubation|insertion of endotracheal",
        (4230167, 4013354),
    ),
)


@dataclass(frozen=True)
class Reading:
    """A measurement by LOINC code, and the values that it can take.

    Sites record some in a larger unit, as 0.72 for 72%. The ranges of the two units do not meet,
    so a value below `lowest` is multiplied by `factor`.
    """

    title: str
    codes: CodeList
    unit: str
    lowest: float
    highest: float
    factor: float = 1


def _loinc(tag: str, codes: str, *concepts: int) -> CodeList:
    return CodeList(tag, f"({codes})$", concepts=concepts)


READINGS = (
    Reading("BMI", _loinc("bmi", "39156-5", 3038553), "kg/m²", 8, 120),
    Reading(
        "Oxygen saturation",
        _loinc("oxygen", "59408-5|2708-6", 40762499, 3016502),
        "%",
        40,
        100,
        100,
    ),
    Reading("Respiratory rate", _loinc("breaths", "9279-1", 3024171), "a minute", 4, 100),
    Reading("Heart rate", _loinc("pulse", "8867-4", 3027018), "a minute", 20, 260),
    Reading("Systolic pressure", _loinc("systolic", "8480-6", 3004249), "mm Hg", 40, 300),
    Reading(
        "Eosinophils",
        _loinc("eosinophils", "711-2|26449-9", 3028615, 3013115),
        "cells/µL",
        10,
        50_000,
        1000,
    ),
    Reading("Total IgE", _loinc("ige", "19113-0", 3005322), "IU/mL", 0, 100_000),
    Reading("FEV1, share of predicted", _loinc("fev1", "20152-5", 3011708), "%", 10, 180, 100),
    Reading("FEV1/FVC", _loinc("fev1_fvc", "19926-5", 3011505), "%", 10, 100, 100),
    Reading("Asthma Control Test", _loinc("control_test", "82668-5"), "", 5, 25),
)


def visit_tags(code: Code) -> set[str]:
    """Concepts decide. Names and source values speak only for a concept that no list has."""
    return _setting(Code(code.concepts)) or _setting(code) or {_unlisted(code)}


def _setting(code: Code) -> set[str]:
    if ELSEWHERE.has(code):
        return {ELSEWHERE.tag}
    outpatient = tags_in(OUTPATIENT, code)
    return tags_in(HOSPITAL, code) or (outpatient | {"outpatient"} if outpatient else set())


def _unlisted(code: Code) -> str:
    return ELSEWHERE.tag if code.name else "unread"


def payer_tags(code: Code) -> set[str]:
    code = replace(code, name=f"{code.name} {code.qualifier_name}".strip())
    return {next((each.tag for each in PAYERS if each.has(code)), "unread")}


def procedure_tags(code: Code) -> set[str]:
    billed = any(len(each) == 5 for each in code.spellings)  # The length of CPT and HCPCS codes.
    return tags_in(PROCEDURES, code) or {"other" if code.name or billed else "unread"}


def measurement_tags(code: Code) -> set[str]:
    return tags_in((each.codes for each in READINGS), code)
