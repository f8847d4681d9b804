"""What each distinct code of a source means: its tags, and a title to show for it."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.records.codes import care, findings
from cohorts.records.codes.lists import Code, CodeList, spelling
from cohorts.records.condition import Condition
from cohorts.records.database import script

Tagger = tuple[str, Callable[[Code], set[str]]]
FIRST_LOCAL_CONCEPT = 2_000_000_000
VISITS = ("encounters", "encounter_parts")
WORD = re.compile(r"(?<![\da-z-])(?!icd|snomed|rxnorm|loinc)[a-z_]{4,}(?![\d])", re.IGNORECASE)
# A dotted ICD code or a LOINC code, which no site's own code is likely to look like.
UNMISTAKABLE = re.compile(r"ICD|([A-Z]\d[\dA]|\d{3})\.\d[\dA-Z]{0,3}\b|\d{3,6}-\d$", re.IGNORECASE)
UUID = re.compile(r"[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
MEANING = pa.schema(
    {
        **{"code": pa.uint64(), "meaning": pa.int64(), "concept": pa.int64()},
        **dict.fromkeys(["tags", "title", "identity"], pa.string()),
        "lasting": pa.bool_(),
        **dict.fromkeys(["lowest", "highest", "small", "factor"], pa.float64()),
    }
)
SCALE = pa.schema({"title": pa.string(), "unit": pa.uint64(), "scale": pa.float64()})
NO_UNIT = 0


@dataclass(frozen=True)
class _Found:
    """A row of sql/codes.sql. `concept`, `name` and `standard` are of its standard codings."""

    key: int
    meaning: int
    domain: str
    text: str
    qualifier: str
    concept: int | None
    given_concept: int
    qualifier_concept: int
    broader: list[int]
    name: str
    given_name: str
    qualifier_name: str
    standard: list[str]
    given: list[str]

    @property
    def words(self) -> str:
        return _words(self.text)

    @property
    def code(self) -> Code:
        names = (self.name or self.given_name, self.words if self._words_count else "")
        qualifier = (self.qualifier_name, self.qualifier if self.qualifier[:1].isalpha() else "")
        mapped = Code(
            frozenset([self.concept or 0, *self.broader]) - {0},
            _spellings(*self.standard),
            self.name.lower(),
        )
        return Code(
            mapped.concepts | ({self.given_concept} - {0}),
            _spellings(self._trusted_text, *self.given, *self.standard),
            " ".join(filter(None, names)).lower(),
            self.qualifier_concept,
            " ".join(filter(None, qualifier)).lower(),
            mapped,
        )

    @property
    def _trusted_text(self) -> str:
        """Beside a standard coding with a name, the site's text may be from any system."""
        doubtful = self.name and self.domain not in VISITS
        return "" if doubtful and not UNMISTAKABLE.match(self.text) else self.text

    @property
    def _words_count(self) -> bool:
        """The text may add a drug's form or a visit's setting. Elsewhere a name is enough."""
        return self.domain in ("medications", *VISITS) or not (self.name or self.given_name)


def code_lists(condition: Condition) -> tuple[CodeList, ...]:
    """The lists that have broader concepts, and whose tags can stand for a code with no name."""
    visits = (*care.HOSPITAL, *care.OUTPATIENT, care.ELSEWHERE)
    drugs = condition.drugs.ingredients
    return (*condition.diagnoses.all, *drugs, *visits, *care.PAYERS, *condition.procedures)


def tag_codes(db: DuckDBPyConnection, condition: Condition) -> None:
    """Makes the tables `meanings` and `scales`. Codes that no feature uses get no meaning."""
    tagging = _Tagging(condition)
    rows = db.execute(script(__file__, "codes"), {"domains": list(tagging.taggers)}).fetchall()
    found = [_Found(*row) for row in rows]
    meanings = (tagging.meaning(each) for each in found if each.domain != "units")
    db.from_arrow(pa.Table.from_pylist(list(filter(None, meanings)), MEANING)).create("meanings")
    units = [each for each in found if each.domain == "units"]
    db.from_arrow(_scales(units, condition)).create("scales")


def _scales(found: list[_Found], condition: Condition) -> pa.Table:
    """A row for each reading and each unit that it can be in. With no `scale`, the value tells."""
    units = {each.key: _unit(each) for each in found} | {NO_UNIT: None}
    rows = [
        {"title": each.title, "unit": key, "scale": each.scales.get(unit or "")}
        for key, unit in units.items()
        for each in condition.readings
        if unit is None or unit in each.scales
    ]
    return pa.Table.from_pylist(rows, SCALE)


def _unit(found: _Found) -> str | None:
    texts = (found.text, *found.given, found.name, found.given_name)
    return next(filter(None, (care.unit_of(found.concept or 0, text) for text in texts)), None)


def _taggers(condition: Condition) -> dict[str, tuple[Tagger, ...]]:
    """By domain, in the order that records of one day are listed in.

    Sources differ on where they keep a record, so a domain may hold several kinds. The first tagger
    that knows a code decides its kind.
    """
    lists, procedures = condition.diagnoses, condition.procedures
    procedure: Tagger = ("procedure", partial(care.stray_procedure_tags, procedures))
    observed: tuple[Tagger, ...] = (
        ("measurement", partial(care.measurement_tags, condition.readings)),
        procedure,
        ("finding", partial(findings.observation_tags, lists)),
    )
    return {
        "diagnoses": (("finding", partial(findings.diagnosis_tags, lists)),),
        "medications": (("drug", condition.drugs.tags),),
        "measurements": observed,
        "observations": observed,
        "coverage": (("coverage", care.payer_tags),),
        "procedures": (
            ("drug", care.vaccine_tags),
            procedure,
            ("finding", lambda code: findings.stray_finding_tags(lists, Code(code.concepts))),
            ("procedure", partial(care.procedure_tags, procedures)),
        ),
        "encounter_parts": (("visit", care.visit_tags),),
        "encounters": (("visit", care.visit_tags),),
    }


class _Tagging:
    """Gives codes their meanings for one condition."""

    def __init__(self, condition: Condition) -> None:
        self.taggers = _taggers(condition)
        self._condition, self._lists = condition, code_lists(condition)
        self._lasting = [set(each.of.split()) for each in condition.catalog if each.ever]
        self._readings = {each.codes.tag: each for each in condition.readings}

    def meaning(self, found: _Found) -> dict[str, Any] | None:
        code = found.code
        tried = [(kind, tagger(code)) for kind, tagger in self.taggers[found.domain]]
        kind, tags = next((each for each in tried if each[1]), tried[-1])
        if not tags and found.domain != "medications":
            return None
        if found.domain == "diagnoses" and self._condition.tag not in tags:
            tags |= self._doubts(found, tags)
        meaning = {
            "code": found.key,
            "meaning": found.meaning,
            "concept": found.concept,
            "tags": " ".join([kind, *sorted(tags)]),
            "title": self._title(found, code, tags),
            "identity": _identity(found, code),
            "lasting": any(needed <= {kind, *tags} for needed in self._lasting),
        }
        if kind == "measurement":
            reading = self._readings[min(tags)]
            limits = ("title", "lowest", "highest", "small", "factor")
            meaning |= {name: getattr(reading, name) for name in limits}
        return meaning

    def _doubts(self, found: _Found, tags: set[str]) -> set[str]:
        """Why a diagnosis that is not taken for the condition might be. doubts.sql counts these."""
        as_given = Code(spellings=_spellings(found.text, *found.given))
        if self._condition.diagnoses.codes.has(as_given):
            return {"disputed"}
        is_standard = 0 < (found.concept or 0) < FIRST_LOCAL_CONCEPT
        return {"unlisted"} if "unread" in tags and is_standard else set()

    def _title(self, found: _Found, code: Code, tags: set[str]) -> str:
        answer = found.qualifier_name or found.qualifier
        name = found.name or found.given_name or found.words
        if found.domain == "coverage" and _words(answer):
            return answer
        if found.domain in ("observations", "measurements") and answer[:1].isalpha():
            return f"{name}: {answer}" if name else answer
        if name:
            return name
        known = self._condition.drugs.product_name(code) if found.domain == "medications" else ""
        listed = [each.tag.replace("_", " ") for each in self._lists if each.tag in tags]
        name = known or "".join(listed[:1])
        return f"{name} ({_coded(found)})" if name else _coded(found)


def _coded(found: _Found) -> str:
    if found.concept is not None and not found.text:
        return f"concept {found.concept}"
    return f"code {found.text or min([*found.given, *found.standard], default='not given')}"


def _identity(found: _Found, code: Code) -> str:
    """What makes two records the same diagnosis or product. One code may map to two concepts."""
    if found.domain == "coverage":
        payer = (
            " ".join([*found.given, found.given_name]) if found.concept is None else found.concept
        )
        return f"{payer} {found.text} {found.qualifier}"
    spelled = found.words.lower() or spelling(found.text) or "".join(code.spellings[:1])
    concept = f"concept {found.concept}" if found.concept else ""
    first, second = (concept, spelled) if found.domain == "medications" else (spelled, concept)
    return first or second or code.name


def _spellings(*codes: str) -> tuple[str, ...]:
    return tuple(filter(None, map(spelling, codes)))


def _words(text: str) -> str:
    """The text, if it is in words and is not just a code."""
    return text if WORD.search(text) and not UUID.fullmatch(text) else ""
