"""What each distinct code in the extract means: its tags, and a title to show for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.records.asthma import drugs
from cohorts.records.asthma.catalog import DEFINITIONS
from cohorts.records.codes import care
from cohorts.records.codes import findings as conditions
from cohorts.records.codes.lists import Code, spelling
from cohorts.records.database import script

Tagger = tuple[str, Callable[[Code], set[str]]]
VISIT: Tagger = ("visit", care.visit_tags)
READING: Tagger = ("measurement", care.measurement_tags)
PROCEDURE: Tagger = ("procedure", care.stray_procedure_tags)
OBSERVED: Tagger = ("finding", conditions.observation_tags)
# A concept's domain picks its table, and sites and vocabulary releases differ on it. So a table
# may hold several kinds of record. The first tagger that knows a code decides its kind.
TAGGERS: dict[str, tuple[Tagger, ...]] = {
    "visit_occurrence": (VISIT,),
    "visit_detail": (VISIT,),
    "condition_occurrence": (("finding", conditions.condition_tags),),
    "observation": (READING, PROCEDURE, OBSERVED),
    "drug_exposure": (("drug", drugs.drug_tags),),
    "procedure_occurrence": (
        ("drug", care.vaccine_tags),
        PROCEDURE,
        ("finding", lambda code: conditions.stray_finding_tags(Code(code.concepts))),
        ("procedure", care.procedure_tags),
    ),
    "measurement": (READING, PROCEDURE, OBSERVED),
    "payer_plan_period": (("coverage", care.payer_tags),),
}
FIRST_LOCAL_CONCEPT = 2_000_000_000
KEPT_WITHOUT_TAGS = {"drug_exposure"}
WORDS_ALWAYS_COUNT = {"drug_exposure", "visit_occurrence", "visit_detail"}
LISTS = (
    *(conditions.ASTHMA_CODES, conditions.ASTHMA_CONCEPTS, *conditions.ASTHMA_KINDS),
    *(*conditions.CONDITIONS, *conditions.CIRCUMSTANCES, *conditions.SMOKING),
    *(*drugs.INGREDIENTS, *care.HOSPITAL, *care.OUTPATIENT, care.ELSEWHERE),
    *(*care.PAYERS, *care.PROCEDURES),
)
LASTING = [set(each.of.split()) for each in DEFINITIONS.values() if each.ever]
READINGS = {each.codes.tag: each for each in care.READINGS}
WORD = re.compile(r"(?<![\da-z-])(?!icd|snomed|rxnorm|loinc)[a-z_]{4,}(?![\d])", re.IGNORECASE)
# A dotted ICD code or a LOINC code, which no site's own code is likely to look like.
UNMISTAKABLE = re.compile(r"ICD|([A-Z]\d[\dA]|\d{3})\.\d[\dA-Z]{0,3}\b|\d{3,6}-\d$", re.IGNORECASE)
UUID = re.compile(r"[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
MEANING = pa.schema(
    {
        **{"meaning": pa.int64(), "tags": pa.string(), "title": pa.string()},
        **{"identity": pa.string(), "lasting": pa.bool_()},
        **dict.fromkeys(["lowest", "highest", "small", "factor"], pa.float64()),
    }
)


@dataclass(frozen=True)
class _Found:
    """A row of `described` in sql/codes.sql."""

    meaning: int
    source: str
    concept: int
    source_concept: int
    text: str
    qualifier: int
    qualifier_text: str
    name: str
    source_name: str
    code_of_concept: str
    source_code: str
    qualifier_name: str
    ancestors: list[int]

    @property
    def words(self) -> str:
        return _words(self.text)

    @property
    def code(self) -> Code:
        names = (self.name or self.source_name, self.words if self._words_count else "")
        qualifier = (
            self.qualifier_name,
            self.qualifier_text if self.qualifier_text[:1].isalpha() else "",
        )
        mapped = Code(
            frozenset([self.concept, *self.ancestors]) - {0},
            _spellings(self.code_of_concept),
            self.name.lower(),
        )
        return Code(
            mapped.concepts | ({self.source_concept} - {0}),
            _spellings(self._trusted_text, self.source_code, self.code_of_concept),
            " ".join(filter(None, names)).lower(),
            self.qualifier,
            " ".join(filter(None, qualifier)).lower(),
            mapped,
        )

    @property
    def _trusted_text(self) -> str:
        """Beside a concept that the vocabulary names, a source value may be from any system."""
        doubtful = self.name and not self.source.startswith("visit")
        return "" if doubtful and not UNMISTAKABLE.match(self.text) else self.text

    @property
    def _words_count(self) -> bool:
        """A source value may add a drug's form or a visit's setting. Elsewhere a name is enough."""
        return self.source in WORDS_ALWAYS_COUNT or not (self.name or self.source_name)


def tag_codes(db: DuckDBPyConnection) -> None:
    """Makes the tables `codes` and `meanings`. Codes that no feature uses get no meaning."""
    listed = sorted({concept for each in LISTS for concept in each.concepts})
    db.register("listed", pa.table({"ancestor": listed}))
    db.execute(script(__file__, "codes"))
    found = (_Found(*row) for row in db.sql("FROM described").fetchall())
    meanings = [meaning for each in found if (meaning := _meaning(each))]
    db.from_arrow(pa.Table.from_pylist(meanings, MEANING)).create("meanings")
    _create_scales(db)


def _create_scales(db: DuckDBPyConnection) -> None:
    """A row for each reading and each unit that it can be in. With no `scale`, the value tells."""
    found = [
        (concept, text, care.unit_of(concept, text) or care.unit_of(0, name))
        for concept, text, name in db.sql("FROM units").fetchall()
    ]
    db.execute("CREATE TABLE scales (title TEXT, unit BIGINT, unit_text TEXT, scale DOUBLE)")
    rows = [
        {"title": each.title, "unit": concept, "text": text, "scale": each.scales.get(unit or "")}
        for concept, text, unit in found
        for each in care.READINGS
        if unit is None or unit in each.scales
    ]
    if rows:
        db.from_arrow(pa.Table.from_pylist(rows)).insert_into("scales")


def _meaning(found: _Found) -> dict[str, Any] | None:
    code = found.code
    tried = [(kind, tagger(code)) for kind, tagger in TAGGERS[found.source]]
    kind, tags = next((each for each in tried if each[1]), tried[-1])
    if not tags and found.source not in KEPT_WITHOUT_TAGS:
        return None
    if found.source == "condition_occurrence" and "asthma" not in tags:
        tags |= _doubts(found, tags)
    meaning = {
        "meaning": found.meaning,
        "tags": " ".join([kind, *sorted(tags)]),
        "title": _title(found, code, tags),
        "identity": _identity(found, code),
        "lasting": any(needed <= {kind, *tags} for needed in LASTING),
    }
    if kind == "measurement":
        reading = READINGS[min(tags)]
        limits = ("title", "lowest", "highest", "small", "factor")
        meaning |= {name: getattr(reading, name) for name in limits}
    return meaning


def _doubts(found: _Found, tags: set[str]) -> set[str]:
    """Why a diagnosis that is not taken for asthma might be. sql/doubts.sql counts these."""
    if conditions.ASTHMA_CODES.has(Code(spellings=_spellings(found.text, found.source_code))):
        return {"disputed"}
    return {"unlisted"} if "unread" in tags and 0 < found.concept < FIRST_LOCAL_CONCEPT else set()


def _identity(found: _Found, code: Code) -> str:
    """What makes two records the same diagnosis or product. One code may map to two concepts."""
    if found.source == "payer_plan_period":
        return f"{found.concept} {found.text} {found.qualifier_text}"
    spelled = found.words.lower() or spelling(found.text) or "".join(code.spellings[:1])
    concept = f"concept {found.concept}" if found.concept else ""
    return (concept or spelled) if found.source == "drug_exposure" else (spelled or concept)


def _title(found: _Found, code: Code, tags: set[str]) -> str:
    answer = found.qualifier_name or found.qualifier_text
    name = found.name or found.source_name or found.words
    if found.source == "payer_plan_period" and _words(answer):
        return answer
    if found.source in ("observation", "measurement") and answer[:1].isalpha():
        return f"{name}: {answer}" if name else answer
    if name:
        return name
    known = drugs.product_name(code) if found.source == "drug_exposure" else ""
    listed = [each.tag.replace("_", " ") for each in LISTS if each.tag in tags - {"unread"}]
    coded = f"code {found.text}" if found.text else f"concept {found.concept}"
    name = known or "".join(listed[:1])
    return f"{name} ({coded})" if name else coded


def _spellings(*codes: str) -> tuple[str, ...]:
    return tuple(filter(None, map(spelling, codes)))


def _words(text: str) -> str:
    """The text, if it is in words and is not just a code."""
    return text if WORD.search(text) and not UUID.fullmatch(text) else ""
