"""The starter asthma library, and which items each of its interventions may fit.

A language model wrote `starter.toml`. No clinician has reviewed it.
"""

import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.resources import files
from typing import Literal

import msgspec

from cohorts.features import Wording, category_key
from rules.items import Binning, Item
from rules.knowledge.resolution import resolve
from rules.knowledge.value import Intervention, Knowledge, Mark
from rules.sentences import describe_value, label

ABSENT = re.compile(r"0|no|n|false|none|absent")
PRESENT = re.compile(r"[1-9]\d*|yes|y|true|present")
TIME_SINCE = re.compile(r"\bsince\b")


@dataclass(frozen=True)
class Fit:
    """Patterns match whole words of a feature's name and label, or of a category.

    `side` says whether much or little of the thing is the problem. A category that is not a yes
    or a no fits only by `categories`.
    """

    features: str
    implies: str
    side: Literal["high", "low"] = "high"
    unless: str = ""
    categories: str = ""

    def applies(self, item: Item, wording: Wording) -> bool:
        words = _words(item.feature, wording.label)
        if not _finds(self.features, words) or _finds(self.unless, words):
            return False
        if item.values:
            category = category_key(describe_value(item.values[0], wording, None))
            as_yes_or_no = PRESENT if self.side == "high" else ABSENT
            named = self.categories and re.match(rf"(?:{self.categories})\b", category)
            return bool(named or as_yes_or_no.fullmatch(category_key(item.values[0])))
        # A short time since the last visit is much of it.
        wants_high = (self.side == "high") != bool(TIME_SINCE.search(words))
        return item.above is not None if wants_high else item.up_to is not None


@dataclass(frozen=True)
class Starter:
    name: str
    description: str
    fits: tuple[Fit, ...]

    @property
    def intervention(self) -> Intervention:
        return Intervention(self.name, self.description, model_written=True)

    def fit(self, item: Item, wording: Wording) -> Fit | None:
        return next((fit for fit in self.fits if fit.applies(item, wording)), None)

    def attached_to(self, mark: Mark, wording: Wording) -> Mark:
        """With its implication too, unless the mark has one. Unchanged where it does not fit."""
        fit = self.fit(mark.item, wording)
        if fit is None:
            return mark
        names = tuple(dict.fromkeys([*mark.interventions, self.name]))
        return replace(mark, interventions=names, implication=mark.implication or fit.implies)


@cache
def starters() -> tuple[Starter, ...]:
    text = files(__package__).joinpath("starter.toml").read_bytes()
    return msgspec.toml.decode(text, type=dict[str, tuple[Starter, ...]])["interventions"]


def with_starter_library(knowledge: Knowledge) -> Knowledge:
    """An intervention of the same name that is there already stays as it is."""
    return Knowledge(interventions=tuple(each.intervention for each in starters())) | knowledge


def with_starters_attached(knowledge: Knowledge, binning: Binning) -> Knowledge:
    """The starter library, each attached to the allowed items that it fits."""
    resolution = resolve(knowledge, binning)
    marks = []
    for mark in resolution.marks:
        for starter in starters() if mark.allowed else ():
            mark = starter.attached_to(mark, resolution.wording[mark.item.feature])
        marks.append(mark)
    return with_starter_library(knowledge).with_marks(marks)


@lru_cache(maxsize=4096)
def _words(feature: str, own_label: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", f"{label(feature, Wording())} {own_label}".casefold()))


def _finds(pattern: str, words: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern})\b", words))
