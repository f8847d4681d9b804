"""The starter asthma library: its checks, and which items each of its interventions may fit.

A language model wrote the file that `ASTHMA.starters` names. No clinician has reviewed it.
"""

import re
from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from functools import cache, lru_cache, partial
from itertools import product
from typing import Literal

import msgspec

from cohorts.features import Wording, category_key
from cohorts.patient_table import Layout
from rules.items import Binning, Item
from rules.knowledge.conditions import testable
from rules.knowledge.editing import with_attached
from rules.knowledge.knowledge import Check, Intervention, Knowledge
from rules.knowledge.resolution import resolve
from rules.sentences import describe_value, label

ABSENT = re.compile(r"0|no|n|false|none|absent")
PRESENT = re.compile(r"[1-9]\d*|yes|y|true|present")


@dataclass(frozen=True)
class ItemPattern:
    """Patterns match whole words of a feature's name and label, or of a category.

    `side` says whether much or little of the thing is the problem. A category that is not a yes
    or a no fits only by `categories`. `above` and `up_to` bound the values that bear out what it
    implies. For a number of days since something, `days` does; without it, that fits nothing.
    """

    features: str
    implies: str
    side: Literal["high", "low"] = "high"
    unless: str = ""
    categories: str = ""
    above: float | None = None
    up_to: float | None = None
    days: int | None = None

    def speaks_of(self, feature: str, wording: Wording) -> bool:
        return _finds(self.features, _words(feature, wording.label))

    def bearing_out(self, item: Item, wording: Wording) -> Item | None:
        """The part of an item that bears the implication out; None if no part does."""
        words = _words(item.feature, wording.label)
        if not _finds(self.features, words) or _finds(self.unless, words):
            return None
        if item.values:
            return item if self._fits_category(item.values[0], wording) else None
        high, above, up_to = self.side == "high", self.above, self.up_to
        if _finds("since", words):
            if self.days is None or not _finds("days", words):
                return None
            # A short time since the last visit is much of it.
            high, above, up_to = (False, None, self.days) if high else (True, self.days, None)
        if (item.above if high else item.up_to) is None:
            return None
        low = max((end for end in (item.above, above) if end is not None), default=None)
        top = min((end for end in (item.up_to, up_to) if end is not None), default=None)
        return Item(item.feature, low, top) if low is None or top is None or low < top else None

    def _fits_category(self, value: str, wording: Wording) -> bool:
        category, key = category_key(describe_value(value, wording, None)), category_key(value)
        if self.categories and re.match(rf"(?:{self.categories})\b", category):
            return True
        if self.side == "low":
            return self.above is None and bool(ABSENT.fullmatch(key))
        count = int(key) if key.isdecimal() else 1
        return bool(PRESENT.fullmatch(key)) and count > (self.above or 0)


@dataclass(frozen=True)
class Starter:
    """With `needs_conditions`, it fits no item of a cohort that cannot test all of `only_if`."""

    name: str
    description: str
    fits: tuple[ItemPattern, ...] = ()
    only_if: tuple[Item, ...] = ()
    needs_conditions: bool = False

    @property
    def intervention(self) -> Intervention:
        return Intervention(self.name, self.description, model_written=True, only_if=self.only_if)

    def adapted_to(self, layout: Layout) -> "Starter":
        only_if = _testable(self.only_if, layout)
        unsafe = self.needs_conditions and len(only_if) < len(self.only_if)
        return replace(self, only_if=only_if, fits=() if unsafe else self.fits)

    def held_in(self, knowledge: Knowledge) -> Intervention:
        """Its entry in that library, under whatever name; else as it ships."""
        renamed = (each for each in knowledge.interventions if each.starter == self.name)
        return knowledge.intervention(self.name) or next(renamed, self.intervention)

    def implies(self, item: Item, wording: Wording) -> str | None:
        """What the item suggests about the patient; None where this does not fit it."""
        return next((fit.implies for fit in self.fits if fit.bearing_out(item, wording)), None)


@dataclass(frozen=True)
class StarterFile:
    interventions: tuple[Starter, ...]
    checks: tuple[Check, ...]


@cache
def _shipped() -> StarterFile:
    from cohorts.records.asthma import ASTHMA  # It loads pandas, which few commands need.

    return msgspec.toml.decode(ASTHMA.starters.read_bytes(), type=StarterFile)


def starters() -> tuple[Starter, ...]:
    """The interventions as they ship, with conditions on the catalog's features."""
    return _shipped().interventions


def starters_for(layout: Layout) -> list[Starter]:
    """The interventions, each with those of its conditions that this cohort can test."""
    return [each.adapted_to(layout) for each in starters()]


def starter_checks(layout: Layout) -> list[Check]:
    """The checks that this cohort has every feature of."""
    return [
        replace(check, items=items, model_written=True)
        for check in _shipped().checks
        if len(items := _testable(check.items, layout)) == len(check.items)
    ]


def starter_named(name: str, among: Iterable[Starter] = ()) -> Starter | None:
    """Whatever the letter case."""
    key = category_key(name)
    return next((each for each in among or starters() if category_key(each.name) == key), None)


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


def with_starter_library(knowledge: Knowledge, layout: Layout) -> Knowledge:
    """A starter that is there already stays, and gains its conditions if it is not yet reviewed."""
    held = [(each.held_in(knowledge), each.only_if) for each in starters_for(layout)]
    library = (
        replace(own, only_if=own.only_if or only_if) if own.model_written else own
        for own, only_if in held
    )
    return knowledge | Knowledge(interventions=tuple(library))


def with_starter_checks(knowledge: Knowledge, layout: Layout, names: Container[str]) -> Knowledge:
    """Add the named starter checks, and their interventions. One that is there stays as it is."""
    held = {each.name: each.held_in(knowledge) for each in starters_for(layout)}
    for check in starter_checks(layout):
        if check.name in names and not knowledge.check(check.name):
            library = tuple(held[name] for name in check.interventions)
            own = replace(check, interventions=tuple(each.name for each in library))
            knowledge |= Knowledge(interventions=library, checks=(own,))
    return knowledge


def with_starters_attached(knowledge: Knowledge, binning: Binning, layout: Layout) -> Knowledge:
    """The starter checks and library, with each attached to the allowed items that it fits."""
    wording = resolve(knowledge, binning).wording
    knowledge = with_starter_library(knowledge, layout)
    for name, starter in product(binning.items_of, starters_for(layout)):
        implies = partial(starter.implies, wording=wording[name])
        knowledge = with_attached(knowledge, binning, name, starter.held_in(knowledge), implies)
    return with_starter_checks(knowledge, layout, {check.name for check in _shipped().checks})


def _testable(items: Iterable[Item], layout: Layout) -> tuple[Item, ...]:
    """Those of the conditions that a cohort can test, under its own names for their features."""
    features = {feature.name.casefold(): feature for feature in layout.features}
    names = {"age": (layout.columns.age or "age").casefold()}
    found = ((item, features.get(names.get(item.feature, item.feature))) for item in items)
    return tuple(
        replace(item, feature=own.name) for item, own in found if own and testable(item, own)
    )


def _implications(among: Iterable[Starter]) -> set[str]:
    return {fit.implies for each in among for fit in each.fits}


@lru_cache(maxsize=4096)
def _words(feature: str, own_label: str) -> str:
    return " ".join(re.findall(r"[a-z0-9]+", f"{label(feature, Wording())} {own_label}".casefold()))


def _finds(pattern: str, words: str) -> bool:
    return bool(pattern and re.search(rf"\b(?:{pattern})\b", words))
