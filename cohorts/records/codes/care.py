"""Visits, payers, procedures and measurements."""

import unicodedata
from dataclasses import dataclass, field, replace

from cohorts.records.codes.lists import Code, CodeList, mapped_tags_in, tags_in

HOSPITAL = (
    CodeList(
        "ed",
        r"(ER|ED|ERIP|EI|EMER|A&E)$",
        r"(?<!non-)(?<!non )emergency|(ed|er) (visit|encounter)|a ?& ?e\b",
        (9203, 8870, 581381, 262),
    ),
    CodeList(
        "stay",
        r"(IP|IMP|ERIP|EI)$",
        "in-?patient|(intensive|critical) care|hospitali[sz]ation|hospital (admission|stay)",
        (9201, 8717, 581379, 581383, 32037, 262),
    ),
)
OUTPATIENT = (
    CodeList(
        "outpatient",
        "(OP|AV|AMB)$",
        "out-?patient|ambulatory|office|clinic|health center|observation",
        (9202, 8756, 581477, 38004207, 8883, 8940, 8716, 8761, 8966, 5084, 581385),
    ),
    CodeList("urgent", "", "urgent care", (8782, 38004265)),
    CodeList("telehealth", "", "tele(health|medicine|phone)", (5083, 722455)),
)
# Home, pharmacy, laboratory, ambulance and long-term care: known, and none of the above.
ELSEWHERE = CodeList(
    "elsewhere",
    names="ambulance|transport|non-hospital",
    concepts=(581476, 581458, 32036, 581478, 42898160, 8863, 8676, 8546),
)
# These names settle a visit only if nothing else does. Any other name may be a hospital's.
ELSEWHERE_BY_NAME = CodeList(
    "elsewhere", names="home|pharmacy|laboratory|nursing|hospice|long.term care|case management"
)

# The first that fits wins, as insurers also run public plans. A payer that fits none is not known.
PAYERS = (
    CodeList(
        "self_paid",
        names=r"self.?pa|private.?pay\b|no.(insurance|charge|payment)|uninsured|charity|free care"
        r"|^(self|none)$",
    ),
    CodeList(
        "public",
        names=r"medicare|medicaid|medi-cal|dual.eligible|s?chip\b|(?<!non-)government|public"
        r"|tricare|champ(us|va)|veteran|military|department of defense|indian health|trib(e|al)"
        r"|corrections|masshealth|(tenn|badger|sooner|peach|maine|kan)care|ahcccs|apple health"
        r"|husky|oregon health plan|nhs\b",
        concepts=(280, 289),
    ),
    CodeList(
        "private",
        names=r"private|commercial|employer|blue ?(cross|shield)|bcbs|aetna|anthem|cigna|humana"
        r"|kaiser|united ?health",
        concepts=(327,),
    ),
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


FLU_SHOT = CodeList(
    "flu_vaccine",
    r"(9065[3-8]|9066[0-2]|9067[2-4]|9068[25-9]|90694|90756|G0008)$",
    "influenza (virus )?(vaccin|immuni)",
)

# A unit's text is matched in lower case, without spaces, and with u for micro.
UNITS = (
    CodeList("percent", "%|percent", concepts=(8554,)),
    CodeList(
        "per_ul",
        r"(cells?|#|\{cells?\})?(/|per)(ul|mcl|mm3|cu?mm|microlit)|x?10\D?6/l",
        concepts=(8784, 8647, 8785),
    ),
    CodeList(
        "thousand_per_ul",
        r"(x?10\D{0,2}3\)?|k|th\w*|1000)(cells)?/(ul|mcl|mm3|cu?mm)|x?10\D{0,2}9\)?/l|/nl"
        r"|thousandper|billionper",
        concepts=(8848, 8961, 9444),
    ),
    CodeList("volume", r"m?l$|(milli)?lit(er|re)s?$", concepts=(8519, 8587)),
    CodeList("mm_hg", r"mm\[?hg", concepts=(8876,)),
    CodeList("kpa", "kpa$|kilopascal"),
    CodeList("iu_per_l", r"\[?i?u\]?/l$"),
    CodeList("ng_per_ml", "ng/ml$|(u|mc)g/l$", concepts=(8842, 8748)),
)


@dataclass(frozen=True)
class MeasurementCode:
    """A measurement by LOINC code, and the values that it can take.

    `scales` converts from each of `UNITS` that it can be recorded in; a value in another of them
    is not this measurement. With no known unit, or with 0.72 for 72%, a value below `small` is
    taken to be in a larger unit, and is multiplied by `factor`.
    """

    title: str
    codes: CodeList
    unit: str
    lowest: float
    highest: float
    small: float = 0
    factor: float = 1
    scales: dict[str, float | None] = field(default_factory=dict)


def _loinc(tag: str, codes: str, *concepts: int) -> CodeList:
    return CodeList(tag, f"({codes})$", concepts=concepts)


def _percent(title: str, codes: CodeList, lowest: float, highest: float) -> MeasurementCode:
    return MeasurementCode(title, codes, "%", lowest, highest, lowest, 100, {"percent": None})


READINGS = (
    MeasurementCode("BMI", _loinc("bmi", "39156-5", 3038553), "kg/m²", 8, 120),
    _percent("Oxygen saturation", _loinc("oxygen", "59408-5|2708-6", 40762499, 3016502), 40, 100),
    MeasurementCode("Respiratory rate", _loinc("breaths", "9279-1", 3024171), "a minute", 4, 100),
    MeasurementCode("Heart rate", _loinc("pulse", "8867-4", 3027018), "a minute", 20, 260),
    MeasurementCode(
        "Systolic pressure",
        _loinc("systolic", "8480-6", 3004249),
        "mm Hg",
        40,
        300,
        scales={"mm_hg": 1, "kpa": 7.5},
    ),
    MeasurementCode(
        "Eosinophils",
        _loinc("eosinophils", "711-2|26449-9", 3028615, 3013115),
        "cells/µL",
        0,
        50_000,
        small=10,
        factor=1000,
        scales={"per_ul": 1, "thousand_per_ul": 1000},
    ),
    MeasurementCode(
        "Total IgE",
        _loinc("ige", "19113-0", 3005322),
        "IU/mL",
        0,
        100_000,
        scales={"iu_per_l": 0.001, "ng_per_ml": 1 / 2.4},
    ),
    _percent("FEV1, share of predicted", _loinc("fev1", "20152-5", 3011708), 10, 180),
    _percent("FEV1/FVC", _loinc("fev1_fvc", "19926-5", 3011505), 10, 100),
    MeasurementCode("Asthma Control Test", _loinc("control_test", "82668-5"), "", 5, 25),
)


def unit_of(concept: int, text: str) -> str | None:
    """The tag of one of `UNITS`. The concept outranks the text."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("μ", "u").replace(" ", "")
    code = Code(spellings=(plain,), mapped=Code(frozenset([concept])))
    return min(mapped_tags_in(UNITS, code), default=None)


def visit_tags(code: Code) -> set[str]:
    """Concepts decide. Names and source values speak only for a concept that no list has."""
    mapped = code.mapped or Code()
    in_order = (Code(mapped.concepts), mapped, Code(code.concepts), code)
    found = next(filter(None, map(_setting, in_order)), None)
    return found or tags_in([ELSEWHERE_BY_NAME], code) or {"unread"}


def _setting(code: Code) -> set[str]:
    if ELSEWHERE.has(code):
        return {ELSEWHERE.tag}
    outpatient = tags_in(OUTPATIENT, code)
    return tags_in(HOSPITAL, code) or (outpatient | {"outpatient"} if outpatient else set())


def payer_tags(code: Code) -> set[str]:
    mapped = Code(code.mapped.concepts if code.mapped else frozenset())
    named = replace(code, name=f"{code.name} {code.qualifier_name}".strip())
    fits = (payer.tag for each in (mapped, named) for payer in PAYERS if payer.has(each))
    return {next(fits, "unread")}


def procedure_tags(code: Code) -> set[str]:
    billed = any(len(each) == 5 for each in code.spellings)  # The length of CPT and HCPCS codes.
    return mapped_tags_in(PROCEDURES, code) or {"other" if code.name or billed else "unread"}


def stray_procedure_tags(code: Code) -> set[str]:
    """For a record outside the procedure table, whose name may only mention one."""
    return mapped_tags_in(PROCEDURES, code.nameless())


def vaccine_tags(code: Code) -> set[str]:
    return tags_in([FLU_SHOT], code)


def measurement_tags(code: Code) -> set[str]:
    return mapped_tags_in([each.codes for each in READINGS], code)
