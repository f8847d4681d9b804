"""Visits, payers, procedures and measurements."""

import unicodedata
from dataclasses import dataclass, field

from cohorts.records.codes.lists import (
    ANY_SYSTEM,
    LOCAL,
    Code,
    CodeList,
    Spelling,
    mapped_tags_in,
    tags_in,
)
from cohorts.records.codes.mapping import Choice

# A site's own letters for a visit are taken as they read. Its numbers are on no list.
SETTINGS = ("ActCode", LOCAL)
BILLED = ("CPT", "ICDPROC")

HOSPITAL = (
    CodeList(
        "ed",
        r"(ER|ED|ERIP|EI|EMER|A&E)$",
        r"(?<!non-)(?<!non )emergency|(ed|er) (visit|encounter)|outpatient e[dr]\b|a ?& ?e\b",
        (9203, 8870, 581381, 262),
        systems=SETTINGS,
    ),
    CodeList(
        "stay",
        r"(IP|IMP|ERIP|EI)$",
        "in-?patient|(intensive|critical) care|hospitali[sz]ation|hosp(ital)?.(admission|stay)",
        (9201, 8717, 581379, 581383, 32037, 262),
        systems=SETTINGS,
        exact="ActCode (ACUTE|NONAC)",
    ),
)
OUTPATIENT = (
    CodeList(
        "outpatient",
        "(OP|AV|AMB)$",
        "out-?patient|ambulatory|office|clinic|health center|observation",
        (9202, 8756, 581477, 38004207, 8883, 8940, 8716, 8761, 8966, 5084, 581385),
        systems=SETTINGS,
        exact="ActCode (OBSENC|SS)",
    ),
    CodeList("urgent", "", "urgent care", (8782, 38004265)),
    CodeList(
        "telehealth",
        "",
        "tele(health|medicine|phone)|virtual|video visit",
        (5083, 722455),
        exact="ActCode VR",
    ),
)
# Home, pharmacy, laboratory, ambulance and long-term care: known, and none of the above.
ELSEWHERE = CodeList(
    "elsewhere",
    names="ambulance|transport|non-hospital",
    concepts=(581476, 581458, 32036, 581478, 42898160, 8863, 8676, 8546),
    exact="ActCode (HH|FLD|PRENC)",
)
# These names settle a visit only if nothing else does. Any other name may be a hospital's.
ELSEWHERE_BY_NAME = CodeList(
    "elsewhere", names="home|pharmacy|laboratory|nursing|hospice|long.term care|case management"
)
# Such a name tells of a hospital visit that is past or to come.
NEAR_HOSPITAL = CodeList(
    "near", names=r"follow.?up|f/u\b|(pre|post).?(admi|inpat|hosp|disch|e[dr]\b)"
)

VISIT_CHOICES = {
    "ed": Choice("ED visit", Code(name="emergency")),
    "stay": Choice("Hospital stay", Code(name="inpatient")),
    "ed_and_stay": Choice("ED visit that became a stay", Code(name="emergency inpatient")),
    "outpatient": Choice("Outpatient visit", Code(name="outpatient")),
    "urgent": Choice("Urgent care", Code(name="urgent care")),
    "telehealth": Choice("Telehealth", Code(name="telehealth")),
}

# The first that fits wins, as insurers also run public plans. A payer that fits none is not known.
PAYERS = (
    CodeList(
        "self_paid",
        names=r"self.?pa|private.?pay\b|no.(insurance|charge|payment)|uninsured|charity|free care"
        r"|^(self|none)$",
        exact=r"SOPT 8\d*",
    ),
    CodeList(
        "public",
        names=r"medicare|medicaid|medi-cal|dual.eligible|s?chip\b|(?<!non-)government|public"
        r"|tricare|champ(us|va)|veteran|military|department of defense|indian health|trib(e|al)"
        r"|corrections|masshealth|(tenn|badger|sooner|peach|maine|kan)care|ahcccs|apple health"
        r"|husky|oregon health plan|nhs\b",
        concepts=(280, 289),
        exact=r"SOPT [1-4]\d*",
    ),
    CodeList(
        "private",
        names=r"private|commercial|employer|blue ?(cross|shield)|bcbs|aetna|anthem|cigna|humana"
        r"|kaiser|united ?health",
        concepts=(327,),
        exact=r"SOPT [56]\d*",
    ),
)
PAYER_CHOICES = {
    "private": Choice("Private", Code(name="private")),
    "public": Choice("Public", Code(name="public")),
    "self_paid": Choice("Self-paid or charity", Code(name="charity")),
}

SEASONAL_FLU_VACCINES = "CVX (15|16|88|111|135|14[0149]|15[01358]|16[168]|171|18[56]|197|205)"
FLU_SHOT = CodeList(
    "flu_vaccine",
    r"(9065[3-8]|9066[0-2]|9067[2-4]|9068[25-9]|90694|90756|G0008)$",
    "influenza (virus )?(vaccin|immuni)",
    systems=BILLED,
    exact=SEASONAL_FLU_VACCINES,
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


def loinc(tag: str, codes: str, *concepts: int) -> CodeList:
    return CodeList(tag, f"({codes})$", concepts=concepts, systems=("LOINC",))


def percent(title: str, codes: CodeList, lowest: float, highest: float) -> MeasurementCode:
    return MeasurementCode(title, codes, "%", lowest, highest, lowest, 100, {"percent": None})


def unit_of(concept: int, text: str) -> str | None:
    """The tag of one of `UNITS`. The concept outranks the text."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("μ", "u").replace(" ", "")
    code = Code(spellings=(Spelling(plain),), mapped=Code(frozenset([concept])))
    return min(mapped_tags_in(UNITS, code), default=None)


def visit_tags(code: Code) -> set[str]:
    """A standard class or concept decides. Names and source values speak only if no list has it."""
    mapped = code.mapped or Code()
    classes = tuple(each for each in mapped.spellings if each.system == "ActCode")
    if settled := _setting(Code(spellings=classes)):
        return settled | (tags_in(OUTPATIENT, mapped) if "outpatient" in settled else set())
    own = code
    if NEAR_HOSPITAL.has(code) and tags_in(HOSPITAL, code):
        own = Code(name="outpatient" if tags_in(OUTPATIENT, code) else "")
    in_order = (Code(mapped.concepts), mapped, Code(code.concepts), own)
    found = next(filter(None, map(_setting, in_order)), None)
    return found or tags_in([ELSEWHERE_BY_NAME], code) or {"unread"}


def _setting(code: Code) -> set[str]:
    if ELSEWHERE.has(code):
        return {ELSEWHERE.tag}
    outpatient = tags_in(OUTPATIENT, code)
    return tags_in(HOSPITAL, code) or (outpatient | {"outpatient"} if outpatient else set())


def payer_tags(code: Code) -> set[str]:
    mapped, plan = Code((code.mapped or Code()).concepts), code.qualifier_code
    named = Code(code.concepts, code.spellings + plan.spellings, f"{code.name} {plan.name}".strip())
    fits = (payer.tag for each in (mapped, named) for payer in PAYERS if payer.has(each))
    return {next(fits, "unread")}


def procedure_tags(lists: tuple[CodeList, ...], code: Code) -> set[str]:
    billed = any(
        system in BILLED
        or (system == ANY_SYSTEM and len(value) == 5)  # As CPT and HCPCS codes are.
        for value, system in code.spellings
    )
    return mapped_tags_in(lists, code) or {"other" if code.name or billed else "unread"}


def stray_procedure_tags(lists: tuple[CodeList, ...], code: Code) -> set[str]:
    """For a record outside the procedures, whose name may only mention one."""
    return mapped_tags_in(lists, code.nameless())


def vaccine_tags(code: Code) -> set[str]:
    return tags_in([FLU_SHOT], code)


def measurement_tags(readings: tuple[MeasurementCode, ...], code: Code) -> set[str]:
    return mapped_tags_in([each.codes for each in readings], code)
