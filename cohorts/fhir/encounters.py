"""An Encounter's setting, and the rules that stand in for its principal diagnosis."""

from cohorts.fhir.concepts import LOCAL, system_of, words_of
from cohorts.fhir.resources import Coding, Concept, ListedDiagnosis
from cohorts.records.codes.care import OUTPATIENT
from cohorts.records.codes.lists import Code, tags_in

CLASSES = ("EMER", "IMP", "ACUTE", "NONAC", "OBSENC", "AMB", "SS", "VR", "HH", "FLD", "PRENC")
PATIENT_CLASSES = {"E": "EMER", "I": "IMP", "O": "AMB"}  # HL7 version 2, table 0004.
# The middle of Epic's OIDs differs from site to site. Its class 3, Admission, tells no setting.
EPIC_CLASS, EPIC_SETTING = ".696784.13260", ".698084.10110"
EPIC_CLASSES = {"4": "AMB", "5": "AMB"}
EPIC_SETTINGS = {"101": "IMP", "102": "AMB", "103": "EMER"}
EPIC_PAPERWORK = ("10", "13")  # Surgery Log and Support OP Encounter.

BILLED, DISCHARGED, RANKED, ADMITTED, REASON = range(1, 6)
RULES = {
    BILLED: "the billing diagnosis of rank 1",
    DISCHARGED: "the discharge diagnosis of rank 1",
    RANKED: "another diagnosis of rank 1",
    ADMITTED: "the admitting diagnosis or chief complaint of rank 1",
    REASON: "the first coded reason for the visit (reasonCode), which may be only an admitting one",
}
USES = {"billing": BILLED, "DD": DISCHARGED, "AD": ADMITTED, "CC": ADMITTED}


def described(kind: Coding, types: tuple[Concept, ...]) -> tuple[Concept, str]:
    """The site's words for an encounter, and its class in ActCode if that can be told."""
    epic = [each for one in types for each in one.coding if each.system.endswith(EPIC_SETTING)]
    named = [Concept((each,)) for each in epic[:1]] or list(types)
    setting = _setting(kind, epic, " ".join(map(words_of, types)))
    if not (setting and named):
        named.insert(0, Concept((kind,)))
    labels = (words_of(each) or _local(each) for each in named)
    own = (kind,) if kind.code and not setting else ()
    return Concept(own, ", ".join(dict.fromkeys(filter(None, labels)))), setting


def rule_for(listed: ListedDiagnosis) -> int | None:
    """Ranks count within each use, and the first comorbidity is no principal diagnosis."""
    if listed.use.has("8319008"):  # SNOMED's "principal diagnosis".
        return BILLED
    if listed.rank != 1 or listed.use.has("CM"):
        return None
    return next((rule for use, rule in USES.items() if listed.use.has(use)), RANKED)


def _setting(kind: Coding, epic: list[Coding], words: str) -> str:
    is_epic = kind.system.endswith(EPIC_CLASS)
    if is_epic and kind.code in EPIC_PAPERWORK:
        return "AMB" if tags_in(OUTPATIENT, Code(name=words.lower())) else "FLD"
    if epic and epic[0].code in EPIC_SETTINGS:
        return EPIC_SETTINGS[epic[0].code]
    if is_epic:
        return EPIC_CLASSES.get(kind.code, "")
    if kind.system.endswith(("v2-0004", "v2/0004")):
        return PATIENT_CLASSES.get(kind.code, "")
    is_standard = not kind.system or system_of(kind) == "ActCode"
    return kind.code.upper() if is_standard and kind.code.upper() in CLASSES else ""


def _local(concept: Concept) -> str:
    return next((f"{LOCAL}:{each.code}" for each in concept.coding if each.code), "")
