"""The tables of a knowledge file. Unknown keys are refused, so a misspelled one is never lost."""

import math
import re
from typing import Annotated, Any, Self

from msgspec import Meta, Struct, ValidationError

from cohorts.features import category_key
from rules.items import Item
from rules.knowledge import limits
from rules.knowledge.knowledge import Mark

Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_LENGTH)]
Short = Annotated[str, Meta(max_length=limits.NAME_LENGTH)]
Text = Annotated[str, Meta(max_length=limits.TEXT_LENGTH)]

WRITTEN_MARKS = {True: "allow", False: "disallow", None: "undecided"}
READ_MARKS = {word: allowed for allowed, word in WRITTEN_MARKS.items()}
READ_MARKS |= {"allowed": True, "disallowed": False}
TYPE_WORDS = {
    "str": "text in quotes",
    "float": "a number",
    "int": "a whole number",
    "bool": "true or false",
    "array": "a list in [ ]",
    "object": "a table",
}


class FileTable(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Document(FileTable):
    format: str
    version: int
    interventions: Annotated[dict[str, Any], Meta(max_length=limits.MAX_INTERVENTIONS)] = {}
    features: dict[str, Any] = {}
    blocked_rules: Annotated[list[Any], Meta(max_length=limits.MAX_BLOCKS)] = []
    checks: Annotated[list[Any], Meta(max_length=limits.MAX_CHECKS)] = []


class FeatureTable(FileTable):
    label: Short = ""
    unit: Short = ""
    phrasing: Short = ""
    cut_points: list[float] = []
    values: dict[str, Short] = {}
    ranges: Annotated[list[Any], Meta(max_length=limits.MAX_ITEMS_PER_FEATURE)] = []

    def __post_init__(self) -> None:
        limits.check_phrasing(self.phrasing)
        limits.check_cut_points(self.cut_points)


class Bounds(FileTable):
    above: float | None = None
    up_to: float | None = None
    value: str | int | None = None

    def __post_init__(self) -> None:
        ends = [end for end in (self.above, self.up_to) if end is not None]
        if bool(ends) == (self.value is not None):
            raise ValueError("Give either a `value`, or one or both of `above` and `up_to`")
        if not all(map(math.isfinite, ends)):
            raise ValueError("Leave an open end out, and give the other as a finite number")
        if len(ends) == 2 and ends[0] >= ends[1]:
            raise ValueError("`above` must be less than `up_to`")

    def to_item(self, feature: str) -> Item:
        values = () if self.value is None else (str(self.value),)
        return Item(feature, self.above, self.up_to, values)


class ItemTable(Bounds, kw_only=True):
    mark: str
    interventions: list[Name] | Name = []
    implies: Text = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if category_key(self.mark) not in READ_MARKS:
            raise ValueError(f'The mark is “{self.mark}”, not "allow", "disallow" or "undecided"')

    @classmethod
    def of(cls, mark: Mark) -> Self:
        return cls(
            **_bounds(mark.item),
            mark=WRITTEN_MARKS[mark.allowed],
            interventions=list(mark.interventions),
            implies=mark.implication,
        )

    def to_mark(self, feature: str) -> Mark:
        return Mark(
            self.to_item(feature),
            READ_MARKS[category_key(self.mark)],
            names_in(self.interventions),
            self.implies,
        )


class RuleItem(Bounds, kw_only=True):
    feature: str

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(feature=item.feature, **_bounds(item))


RuleItems = Annotated[list[RuleItem], Meta(min_length=1, max_length=limits.MAX_RULE_ITEMS)]


class BlockedRule(FileTable):
    reason: Text
    items: RuleItems


class InterventionTable(FileTable):
    description: Text = ""
    model_written: bool = False
    starter: Short = ""
    only_if: Annotated[list[RuleItem], Meta(max_length=limits.MAX_RULE_ITEMS)] = []


class CheckTable(FileTable):
    name: Name
    items: RuleItems
    interventions: list[Name] | Name = []
    urgent: bool = False
    model_written: bool = False


def names_in(written: list[str] | str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, [written] if isinstance(written, str) else written)))


def plain(number: float) -> float:
    """Make a whole number an int, so that it is written without its ".0"."""
    return int(number) if number % 1 == 0 and abs(number) < 1e15 else float(number)


def in_plain_words(error: ValidationError) -> str:
    problem, _, path = str(error).partition(" - at `$.")
    problem = problem.replace("Object contains unknown field", "There is no key named")
    problem = problem.replace("Object missing required field", "It needs the key")
    problem = re.sub(r"`(\w+)(?: \| \w+)*`", lambda word: TYPE_WORDS.get(word[1], word[0]), problem)
    key = re.sub(r"\[(\d+)\]\.?", lambda place: f" {int(place[1]) + 1} ", path.rstrip("`")).strip()
    return f"{problem.rstrip('.')}{f' (see {key})' if key else ''}."


def _bounds(item: Item) -> dict[str, Any]:
    if item.values:
        return {"value": item.values[0]}
    ends = {"above": item.above, "up_to": item.up_to}
    return {key: plain(end) for key, end in ends.items() if end is not None}
