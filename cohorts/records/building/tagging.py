"""What each distinct code of a source means: its tags, and a title to show for it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.records.building.recognition import KIND_OF, Taken, tallies
from cohorts.records.building.source_codes import SourceCode, source_codes, words_in
from cohorts.records.codes import care, findings
from cohorts.records.codes.lists import Code, CodeList, spelling, union
from cohorts.records.codes.mapping import NONE_OF_THESE, Choice, Kind, MappedCode, Tally, as_shown
from cohorts.records.condition import Condition

Tagger = tuple[str, Callable[[Code], set[str]]]
FIRST_LOCAL_CONCEPT = 2_000_000_000
UNKNOWN = {"unread", "unnamed"}
NONE = NONE_OF_THESE["none"]
TAGS_OF_NONE: dict[Kind, set[str]] = {"visit": {"elsewhere"}, "drug": set(), "payer": {"other"}}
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


def code_lists(condition: Condition) -> tuple[CodeList, ...]:
    """The lists that have broader concepts, and whose tags can stand for a code with no name."""
    visits = (*care.HOSPITAL, *care.OUTPATIENT, care.ELSEWHERE)
    drugs = condition.drugs.ingredients
    return (*condition.diagnoses.all, *drugs, *visits, *care.PAYERS, *condition.procedures)


def tag_codes(
    db: DuckDBPyConnection, condition: Condition, mapping: Iterable[MappedCode]
) -> tuple[Tally, ...]:
    """Makes the tables `meanings` and `scales`. Codes that no feature uses get no meaning."""
    tagging = _Tagging(condition, mapping)
    found = source_codes(db, list(tagging.taggers), condition.drugs.product_name)
    meanings = (tagging.meaning(each) for each in found if each.domain != "units")
    db.from_arrow(pa.Table.from_pylist(list(filter(None, meanings)), MEANING)).create("meanings")
    units = [each for each in found if each.domain == "units"]
    db.from_arrow(_scales(units, condition)).create("scales")
    return tallies(db, tagging.taken)


def _scales(found: list[SourceCode], condition: Condition) -> pa.Table:
    """A row for each reading and each unit that it can be in. With no `scale`, the value tells."""
    units = {each.key: _unit(each) for each in found} | {NO_UNIT: None}
    rows = [
        {"title": each.title, "unit": key, "scale": each.scales.get(unit or "")}
        for key, unit in units.items()
        for each in condition.readings
        if unit is None or unit in each.scales
    ]
    return pa.Table.from_pylist(rows, SCALE)


def _unit(found: SourceCode) -> str | None:
    texts = (found.text, *found.given_values, found.name, found.given_name)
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

    def __init__(self, condition: Condition, mapping: Iterable[MappedCode]) -> None:
        self.taggers = _taggers(condition)
        self.taken: dict[int, Taken] = {}
        self._ingredients, choices = union(condition.drugs.ingredients), condition.choices
        self._mapping = {
            (each.kind, each.code): choices[each.kind][each.meaning] for each in mapping
        }
        self._choices = {
            domain: [(self._tags_like(each, domain), each.label) for each in choices[kind].values()]
            for domain, kind in KIND_OF.items()
        }
        self._condition, self._lists = condition, code_lists(condition)
        self._lasting = [set(each.of.split()) for each in condition.catalog if each.ever]
        self._readings = {each.codes.tag: each for each in condition.readings}

    def meaning(self, found: SourceCode) -> dict[str, Any] | None:
        code = found.code
        tried = [(kind, tagger(code)) for kind, tagger in self.taggers[found.domain]]
        kind, tags = next((each for each in tried if each[1]), tried[-1])
        product = self._condition.drugs.product_name(code) if found.domain == "medications" else ""
        if found.domain in KIND_OF:
            tags = self._with_mapping(found, tags, product)
        if not tags and found.domain != "medications":
            return None
        if found.domain == "diagnoses" and self._condition.tag not in tags:
            tags |= self._doubts(found, tags)
        meaning = {
            "code": found.key,
            "meaning": found.meaning,
            "concept": found.concept,
            "tags": " ".join([kind, *sorted(tags)]),
            "title": self._title(found, product, tags),
            "identity": _identity(found, product),
            "lasting": any(needed <= {kind, *tags} for needed in self._lasting),
        }
        if kind == "measurement":
            reading = self._readings[min(tags)]
            limits = ("title", "lowest", "highest", "small", "factor")
            meaning |= {name: getattr(reading, name) for name in limits}
        return meaning

    def _doubts(self, found: SourceCode, tags: set[str]) -> set[str]:
        """Why a diagnosis that is not taken for the condition might be. doubts.sql counts these."""
        as_given = Code(spellings=found.spelled_as_given)
        if self._condition.diagnoses.codes.has(as_given):
            return {"disputed"}
        is_standard = 0 < (found.concept or 0) < FIRST_LOCAL_CONCEPT
        return {"unlisted"} if "unread" in tags and is_standard else set()

    def _with_mapping(self, found: SourceCode, tags: set[str], product: str) -> set[str]:
        """The tags by the site's mapping, or else `tags`, which are the lists'. Notes which.

        A code that the lists know is mapped together with whatever else told them its meaning.
        So to map a payer that is not known does not remap its plans that are.
        """
        kind = KIND_OF[found.domain]
        listed = kind == "drug" and (
            product or found.is_named_in_a_standard or self._ingredients.has(found.code)
        )
        is_known = bool(tags or listed) and tags.isdisjoint(UNKNOWN)
        shown = found.full_label if is_known or kind == "payer" else found.label
        labels = (shown,) if is_known else (shown, found.label)
        chosen = next(filter(None, (self._mapping.get((kind, each)) for each in labels)), None)
        if chosen:
            tags = self._tags_like(chosen, found.domain, found.code)
        taken_for = self._taken_for(found.domain, tags) if chosen or is_known else ""
        name = as_shown(found.name or found.given_name or product)
        self.taken[found.key] = Taken(
            kind, shown, "" if name.lower() in shown.lower() else name, taken_for, "unread" in tags
        )
        return tags

    def _tags_like(self, choice: Choice, domain: str, code: Code | None = None) -> set[str]:
        """A drug keeps its route: no mapping makes an inhaler of a cream."""
        if choice == NONE:
            return set(TAGS_OF_NONE[KIND_OF[domain]])
        [(_, tagger)] = self.taggers[domain]
        if code and domain == "medications":
            return tagger(replace(code, concepts=frozenset(), spellings=(), name=choice.like.name))
        return tagger(choice.like)

    def _taken_for(self, domain: str, tags: set[str]) -> str:
        fits = (each for each in self._choices[domain] if each[0] <= tags)
        return max(fits, key=lambda each: len(each[0]), default=((), NONE.label))[1]

    def _title(self, found: SourceCode, product: str, tags: set[str]) -> str:
        answer = found.qualifier_name or found.qualifier
        name = found.name or found.given_name or found.words
        if found.domain == "coverage" and words_in(answer):
            return answer
        if found.domain in ("observations", "measurements") and answer[:1].isalpha():
            return f"{name}: {answer}" if name else answer
        if name:
            return name
        listed = [each.tag.replace("_", " ") for each in self._lists if each.tag in tags]
        taken = self.taken[found.key].taken_for if found.domain == "medications" else ""
        name = product or taken.replace(NONE.label, "") or "".join(listed[:1])
        return f"{name} ({_coded(found)})" if name else _coded(found)


def _coded(found: SourceCode) -> str:
    if found.concept is not None and not found.text:
        return f"concept {found.concept}"
    return f"code {found.text or min(found.values, default='not given')}"


def _identity(found: SourceCode, product: str) -> str:
    """What makes two records the same diagnosis or product. One code may map to two concepts."""
    if found.domain == "coverage":
        named = " ".join([*found.given_values, found.given_name])
        return f"{named if found.concept is None else found.concept} {found.text} {found.qualifier}"
    code = found.code
    first_code = "".join(each.value for each in code.spellings[:1])
    spelled = found.words.lower() or product or spelling(found.text) or first_code
    concept = f"concept {found.concept}" if found.concept else ""
    first, second = (concept, spelled) if found.domain == "medications" else (spelled, concept)
    return first or second or code.name
