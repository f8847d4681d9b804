"""Each distinct CodeableConcept once, with its codings in the systems of the schema of records."""

import re
from functools import cache, lru_cache

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.fhir.resources import Coding, Concept

LOCAL = "local"
HL7 = r"2\.16\.840\.1\.113883"
# The first that fits wins. A site may have its own address for a standard, as MIMIC has for ICD.
SYSTEMS = {
    "ICDPROC": rf"icd.*pcs|procedure.*icd|cms.*icd|{HL7}\.6\.(4|104)$",
    "ICD10": rf"icd\W?10|{HL7}\.6\.(90|3)$",
    "ICD9": rf"icd\W?9|{HL7}\.6\.(103|42|2)$",
    "SNOMED": rf"snomed|{HL7}\.6\.96$",
    "LOINC": rf"loinc|{HL7}\.6\.1$",
    "RxNorm": rf"rxnorm|{HL7}\.6\.88$",
    "NDC": rf"\bndc$|{HL7}\.6\.69$",
    "CPT": rf"\bcpt4?$|hcpcs|{HL7}\.6\.(12|14|285)$",
    "CVX": rf"\bcvx$|{HL7}\.12\.292$",
    "UCUM": rf"unitsofmeasure|{HL7}\.6\.8$",
    "ActCode": rf"actcode$|{HL7}\.5\.4$",
    "SOPT": rf"\bsopt$|{HL7}\.3\.221\.5$",
}
DIAGNOSIS_SYSTEMS = ("ICD10", "ICD9", "SNOMED")
DOTTED_ICD10 = re.compile(r"[A-Z]\d[\dA]\.\w{1,4}")
CONCEPT = pa.schema(
    {"concept": pa.int32(), "text": pa.string(), "has_words": pa.bool_(), "setting": pa.string()}
)
CODING = pa.schema(
    {"concept": pa.int32(), **dict.fromkeys(["role", "system", "value", "name"], pa.string())}
)


@lru_cache(maxsize=1_000)
def _system_at(address: str) -> str:
    fits = (name for name, pattern in SYSTEMS.items() if re.search(pattern, address.lower()))
    return next(fits, LOCAL)


def system_of(coding: Coding) -> str:
    if not coding.system and DOTTED_ICD10.fullmatch(coding.code):
        return "ICD10"
    return _system_at(coding.system.strip().rstrip("/"))


@lru_cache(maxsize=10_000)
def is_diagnosis(concept: Concept) -> bool:
    return any(system_of(each) in DIAGNOSIS_SYSTEMS for each in concept.coding)


def words_of(concept: Concept) -> str:
    """Its text, or else a display. Some sites write the name in place of a code."""
    displays = (each.display for each in concept.coding)
    codes = (each.code for each in concept.coding if each.code[:1].isalpha())
    local = concept.coding and all(system_of(each) == LOCAL for each in concept.coding)
    return concept.text or next(filter(None, displays), "") or (next(codes, "") if local else "")


class Concepts:
    """Numbers them as they are met."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[Concept, str], int] = {}
        self.named = cache(lambda text: self.number(Concept(text=text)))

    def number(self, concept: Concept, setting: str = "") -> int | None:
        if not (concept.coding or concept.text or setting):
            return None
        return self._numbers.setdefault((concept, setting), len(self._numbers))

    def create(self, db: DuckDBPyConnection) -> None:
        """Makes the tables `concepts` and `concept_codings`."""
        concepts, codings = [], []
        for (concept, setting), number in self._numbers.items():
            coded = [each for each in concept.coding if each.code or each.display]
            standard = [each for each in coded if system_of(each) != LOCAL]
            local = (f"{LOCAL}:{each.code}" for each in coded if not standard)
            words = words_of(concept)
            concepts.append((number, words or next(local, ""), bool(words), setting))
            # Beside a standard coding, a site's own name for its code adds nothing that is sure.
            codings += [
                (number, "given", system_of(each), each.code, _name(each, bool(standard)))
                for each in coded
            ]
            if setting:
                codings.append((number, "standard", "ActCode", setting, words))
        for name, rows, schema in (
            ("concepts", concepts, CONCEPT),
            ("concept_codings", codings, CODING),
        ):
            columns = [[row[at] for row in rows] for at in range(len(schema))]
            db.from_arrow(pa.table(columns, schema=schema)).create(name)


def _name(coding: Coding, has_standard: bool) -> str:
    return "" if has_standard and system_of(coding) == LOCAL else coding.display
