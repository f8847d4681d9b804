"""What each distinct code in the extract means: its tags, and a title to show for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.omop.catalog import DEFINITIONS
from cohorts.omop.codes import care, conditions, drugs
from cohorts.omop.codes.lists import Code, spelling
from cohorts.omop.database import script

TAGGERS: dict[str, tuple[str, Callable[[Code], set[str]]]] = {
    "visit_occurrence": ("visit", care.visit_tags),
    "condition_occurrence": ("finding", conditions.condition_tags),
    "observation": ("finding", conditions.observation_tags),
    "drug_exposure": ("drug", drugs.drug_tags),
    "procedure_occurrence": ("procedure", care.procedure_tags),
    "measurement": ("measurement", care.measurement_tags),
    "payer_plan_period": ("coverage", care.payer_tags),
}
KEPT_WITHOUT_TAGS = {"drug_exposure"}
LISTS = (
    *(conditions.ASTHMA_CODES, conditions.ASTHMA_CONCEPTS, *conditions.ASTHMA_KINDS),
    *(*conditions.CONDITIONS, *conditions.CIRCUMSTANCES, *conditions.SMOKING),
    *(*drugs.INGREDIENTS, *care.HOSPITAL, *care.OUTPATIENT, care.ELSEWHERE),
    *(*care.PAYERS, *care.PROCEDURES),
)
LASTING = [set(each.of.split()) for each in DEFINITIONS.values() if each.ever]
READINGS = {each.codes.tag: each for each in care.READINGS}
WORD = re.compile(r"(?<![\da-z-])(?!icd|snomed|rxnorm|loinc)[a-z_]{4,}(?![\d])", re.IGNORECASE)
UUID = re.compile(r"[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
MEANING = pa.schema(
    {
        **{"meaning": pa.int64(), "tags": pa.string(), "title": pa.string()},
        **{"identity": pa.string(), "lasting": pa.bool_()},
        **dict.fromkeys(["lowest", "highest", "factor"], pa.float64()),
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
        return Code(
            frozenset([self.concept, self.source_concept, *self.ancestors]) - {0},
            tuple(filter(None, map(spelling, [self.text, self.source_code]))),
            " ".join(filter(None, names)).lower(),
            self.qualifier,
            " ".join(filter(None, qualifier)).lower(),
        )

    @property
    def _words_count(self) -> bool:
        """A drug's source value may add its form. Elsewhere the vocabulary's name is enough."""
        return self.source == "drug_exposure" or not (self.name or self.source_name)


def tag_codes(db: DuckDBPyConnection) -> None:
    """Makes the tables `codes` and `meanings`. Codes that no feature uses get no meaning."""
    listed = sorted({concept for each in LISTS for concept in each.concepts})
    db.register("listed", pa.table({"ancestor": listed}))
    db.execute(script("codes"))
    found = (_Found(*row) for row in db.sql("FROM described").fetchall())
    meanings = [meaning for each in found if (meaning := _meaning(each))]
    db.from_arrow(pa.Table.from_pylist(meanings, MEANING)).create("meanings")


def _meaning(found: _Found) -> dict[str, Any] | None:
    kind, tagger = TAGGERS[found.source]
    code = found.code
    tags = tagger(code)
    if not tags and found.source not in KEPT_WITHOUT_TAGS:
        return None
    meaning = {
        "meaning": found.meaning,
        "tags": " ".join([kind, *sorted(tags)]),
        "title": _title(found, code, tags),
        "identity": _identity(found, code),
        "lasting": any(needed <= {kind, *tags} for needed in LASTING),
    }
    if kind == "measurement":
        reading = READINGS[min(tags)]
        meaning |= {
            name: getattr(reading, name) for name in ("title", "lowest", "highest", "factor")
        }
    return meaning


def _identity(found: _Found, code: Code) -> str:
    """What makes two records the same diagnosis or product. One code may map to two concepts."""
    if found.source == "payer_plan_period":
        return f"{found.concept} {found.text} {found.qualifier_text}"
    spelled = found.words.lower() or "".join(code.spellings[:1])
    concept = f"concept {found.concept}" if found.concept else ""
    return (concept or spelled) if found.source == "drug_exposure" else (spelled or concept)


def _title(found: _Found, code: Code, tags: set[str]) -> str:
    answer = found.qualifier_name or found.qualifier_text
    if found.source in ("observation", "payer_plan_period") and _words(answer):
        return answer
    if name := found.name or found.source_name or found.words:
        return name
    known = drugs.product_name(code) if found.source == "drug_exposure" else ""
    listed = [each.tag.replace("_", " ") for each in LISTS if each.tag in tags - {"unread"}]
    coded = f"code {found.text}" if found.text else f"concept {found.concept}"
    name = known or "".join(listed[:1])
    return f"{name} ({coded})" if name else coded


def _words(text: str) -> str:
    """The text, if it is in words and is not just a code."""
    return text if WORD.search(text) and not UUID.fullmatch(text) else ""
