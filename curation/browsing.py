"""Finding rules among hundreds of thousands, by bitmaps, and putting a few into words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pyroaring import FrozenBitMap

from asthma_portal.arrays import IntArray
from asthma_portal.caching import cached
from curation.workbench import Workbench
from rules.items import Item
from rules.knowledge import successor_rules
from rules.rule_set import Rule, RuleSet

STATUSES = {
    "": "Any",
    "allowed": "Allowed",
    "action": "Allowed, with an action",
    "no_action": "Allowed, with no action",
    "left_out": "Left out by a mark",
    "blocked": "Blocked",
}
GRADES = {"": "Any", "strong": "Strong", "supporting": "Supporting"}
ORDERS = {
    "": "Highest expected rate",
    "matched": "Most rows fit",
    "confidence": "Highest mined confidence",
    "length": "Fewest conditions",
}
WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


@dataclass(frozen=True)
class RuleLine:
    """A rule as lists show it, with its status under the draft."""

    number: int
    rule: Rule
    sentence: str
    flagged: int
    blocked: bool
    allowed: bool
    actionable: bool


def lines(bench: Workbench, numbers: Iterable[int]) -> list[RuleLine]:
    explainer = bench.explainer
    return [
        RuleLine(
            number=number,
            rule=bench.rule_set[number],
            sentence=explainer.sentence(number),
            flagged=len(bench.flagged.matches.patients_fitting(number)),
            blocked=number in explainer.blocked,
            allowed=number in explainer.allowed,
            actionable=number in explainer.actionable,
        )
        for number in map(int, numbers)
    ]


def find(
    bench: Workbench, text: str = "", feature: str = "", status: str = "", grade: str = ""
) -> FrozenBitMap:
    """Find the rules that pass the filters, and match each comma-separated phrase of `text`."""
    rule_set = bench.rule_set
    found = _with_status(bench, status)
    for phrase in set(re.split(r";|,(?!\d)", text)):
        found = found & _with_phrase(bench, _words.__wrapped__(phrase))  # Typed, so not kept.
    if feature:
        found = found & rule_set.with_any(rule_set.binning.items_of[feature])
    if grade:
        found = (
            found & rule_set.strong_rules if grade == "strong" else found - rule_set.strong_rules
        )
    return found


def in_order(rule_set: RuleSet, rules: FrozenBitMap, order: str) -> IntArray:
    chosen = np.zeros(len(rule_set), bool)
    chosen[np.asarray(rules.to_array())] = True
    ordered = _all_in_order(rule_set, order)
    return ordered[chosen[ordered]]


def more_general(rule_set: RuleSet, number: int) -> list[int]:
    """The rules made of only some of this one's items."""
    own = rule_set.items_in(number)
    others = [item for item in range(len(rule_set.binning.items)) if item not in own]
    return [rule for rule in rule_set.everything - rule_set.with_any(others) if rule != number]


def standing_for(bench: Workbench, items: tuple[Item, ...]) -> list[int]:
    """The rules of the draft's analysis that stand for a rule from any analysis, nearest first."""
    found = map(bench.rule_set.find, successor_rules(items, bench.binning))
    return [number for number in found if number is not None]


def _with_status(bench: Workbench, status: str) -> FrozenBitMap:
    explainer, everything = bench.explainer, bench.rule_set.everything
    return {
        "": everything,
        "allowed": explainer.allowed,
        "action": explainer.actionable,
        "no_action": explainer.allowed - explainer.actionable,
        "left_out": everything - explainer.allowed - explainer.blocked,
        "blocked": explainer.blocked,
    }[status]


def _with_phrase(bench: Workbench, sought: frozenset[str]) -> FrozenBitMap:
    """Find the rules with one item whose text has all the words.

    If no item does, the words may be in different ones, but a number never strays.
    """
    if not sought:
        return bench.rule_set.everything
    texts = (
        " ".join([text, mark.item.feature, *mark.interventions])
        for text, mark in zip(bench.explainer.texts, bench.marks, strict=True)
    )
    known = [_words(text) for text in texts]
    holders = [{n for n, own in enumerate(known) if _has(own, word)} for word in sought]
    together = set.intersection(*holders)
    if together or not all(map(str.isalpha, sought)):
        holders = [together]
    return FrozenBitMap.intersection(*(bench.rule_set.with_any(list(own)) for own in holders))


def _has(words: frozenset[str], sought: str) -> bool:
    """Whether the words hold the one sought. A number must match whole, a word by its beginning."""
    return sought in words or (sought.isalpha() and any(own.startswith(sought) for own in words))


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace(",", "") for word in WORD.findall(text.casefold()))


@cached(8)
def _all_in_order(rule_set: RuleSet, order: str) -> IntArray:
    """Sort all rule numbers by one of ORDERS. Ties go to the higher expected rate."""
    keys = {
        "": np.zeros(len(rule_set), np.int8),
        "matched": -rule_set.matched,
        "confidence": -rule_set.with_outcome / rule_set.matched,
        "length": (rule_set.members >= 0).sum(axis=1),
    }
    return np.argsort(keys[order], kind="stable")
