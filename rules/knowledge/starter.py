"""The starter asthma library, and which items each of its interventions may fit.

A language model wrote the file that `ASTHMA.starters` names. No clinician has reviewed it.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Literal

import msgspec

from cohorts.features import Wording, category_key
from rules.items import Binning, Item
from rules.knowledge.editing import with_attached
from rules.knowledge.knowledge import Intervention, Knowledge
from rules.knowledge.resolution import resolve
from rules.sentences import describe_value, label

ABSENT = re.compile(r"0|no|n|false|none|absent")
PRESENT = re.compile(r"[1-9]\d*|yes|y|true|present")
TIME_SINCE = re.compile(r"\bsince\b")


@dataclass(frozen=True)
class ItemPattern:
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
    fits: tuple[ItemPattern, ...]

    @property
    def intervention(self) -> Intervention:
        return Intervention(self.name, self.description, model_written=True)

    def held_in(self, knowledge: Knowledge) -> Intervention:
        """Its entry in that library, under whatever name; else as it ships."""
        renamed = (each for each in knowledge.interventions if each.starter == self.name)
        return knowledge.intervention(self.name) or next(renamed, self.intervention)

    def implies(self, item: Item, wording: Wording) -> str | None:
        """What the item suggests about the patient; None where this does not fit it."""
        return next((fit.implies for fit in self.fits if fit.applies(item, wording)), None)


@cache
def starters() -> tuple[Starter, ...]:
    from cohorts.records.asthma import ASTHMA  # It loads pandas, which few commands need.

    text = ASTHMA.starters.read_bytes()
    return msgspec.toml.decode(text, type=dict[str, tuple[Starter, ...]])["interventions"]


def starter_named(name: str) -> Starter | None:
    """Whatever the letter case."""
    return next(
        (each for each in starters() if category_key(each.name) == category_key(name)), None
    )


def unreviewed_texts(knowledge: Knowledge) -> set[str]:
    """The interventions' names and the implications that a model wrote and nobody has reviewed.

    A starter's implications count as reviewed once its intervention is.
    """
    names = {each.name for each in knowledge.interventions if each.model_written}
    reviewed = [each for each in starters() if not each.held_in(knowledge).model_written]
    return names | (_implications(starters()) - _implications(reviewed))


def implications_of(intervention: Intervention) -> list[str]:
    """What the starter behind an intervention may write on a range."""
    starter = starter_named(intervention.starter or intervention.name)
    return sorted(_implications([starter] if starter else []))


def succeeding(old: Intervention, new: Intervention) -> Intervention:
    """A starter that is renamed remembers which one it was."""
    starter = starter_named(old.starter or old.name)
    return replace(new, starter=starter.name if starter and starter.name != new.name else "")


def with_starter_library(knowledge: Knowledge) -> Knowledge:
    """A starter that is there already stays as it is."""
    held = tuple(each.held_in(knowledge) for each in starters())
    return Knowledge(interventions=held) | knowledge


def with_starters_attached(knowledge: Knowledge, binning: Binning) -> Knowledge:
    """The starter library, each attached to the allowed items that it fits."""
    wording = resolve(knowledge, binning).wording
    knowledge = with_starter_library(knowledge)
    for name, starter in product(binning.items_of, starters()):
        implies = partial(starter.implies, wording=wording[name])
        knowledge = with_attached(knowledge, binning, name, starter.held_in(knowledge), implies)
    return knowledge


def _implications(among: Iterable[Starter]) -> set[str]:
    return {fit.implies for each in among for fit in each.fits}


@lru_cache(maxsize=4096)
def _words(feature: str, own_label: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", f"{label(feature, Wording())} {own_label}".casefold()))


def _finds(pattern: str, words: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern})\b", words))
