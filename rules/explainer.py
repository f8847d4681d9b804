"""A rule set under one body of knowledge: which rules may be shown, and three for each patient."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from rules.knowledge import Resolution
from rules.matching import Matches
from rules.reasons import Reason, WordedItem
from rules.rule_set import RuleSet
from rules.sentences import describe, describe_value, label, sentence

REASONS_SHOWN = 3


@dataclass(frozen=True)
class ExplainedRows:
    """Rows of the patients whom an allowed rule explains, and whom an actionable one does."""

    explained: BitMap
    with_action: BitMap


@dataclass(frozen=True, eq=False)
class Explainer:
    rule_set: RuleSet
    resolution: Resolution

    @cached_property
    def blocked(self) -> FrozenBitMap:
        found = map(self.rule_set.find, self.resolution.blocked)
        return FrozenBitMap([rule for rule in found if rule is not None])

    @cached_property
    def allowed(self) -> FrozenBitMap:
        barred = [item for item, allowed in enumerate(self.resolution.allowed) if not allowed]
        return self.rule_set.everything - self.rule_set.with_any(barred) - self.blocked

    @cached_property
    def actionable(self) -> FrozenBitMap:
        items = [item for item, names in enumerate(self.resolution.interventions) if names]
        return self.allowed & self.rule_set.with_any(items)

    @cached_property
    def texts(self) -> list[str]:
        """Each item in words."""
        binning, wording = self.rule_set.binning, self.resolution.wording
        return [
            describe(item, wording[item.feature], binning.scales.get(item.feature))
            for item in binning.items
        ]

    def sentence(self, rule: int) -> str:
        return sentence([self.texts[item] for item in self.rule_set.items_in(rule)])

    def coverage(self, matches: Matches) -> ExplainedRows:
        """Find the patients whom an allowed rule explains, and whom an actionable one does."""
        own = list(enumerate(matches.explaining))
        with_action = BitMap([row for row, rules in own if rules.intersect(self.actionable)])
        rest = self.allowed - self.actionable
        others = [row for row, rules in own if row not in with_action and rules.intersect(rest)]
        return ExplainedRows(with_action | BitMap(others), with_action)

    def pick_rules(self, matches: Matches, row: int) -> list[int]:
        """Pick the rules to show a patient, one by one so that they differ. Nothing else picks.

        The first explains the patient, if any allowed rule does. Each pick prefers, in this order:
        an actionable rule; no feature shown yet; no item shown yet; a sound rule; a strong one;
        the best rate. A rule that would only repeat is passed over, even if that leaves fewer.
        """
        left = matches.fitting(row) & self.allowed
        candidates = matches.among_explaining(row, left) or left
        picked: dict[int, list[int]] = {}
        while candidates and len(picked) < REASONS_SHOWN:
            shown = [item for own in picked.values() for item in own]
            rule = self._best(candidates, shown)
            items = self.rule_set.items_in(rule)
            if not picked or self._adds_to(items, shown, picked.values()):
                picked[rule] = items
            left.remove(rule)
            candidates = left
        return list(picked)

    def reason(self, rule: int, matches: Matches, row: int) -> Reason:
        """Word a rule with one patient's values."""
        found = self.rule_set[rule]
        return Reason(
            tuple(self._worded(item, matches, row) for item in self.rule_set.items_in(rule)),
            found.grade,
            found.expected_rate,
            found.counts.with_outcome,
            found.counts.matched,
        )

    def _best(self, candidates: BitMap, shown: list[int]) -> int:
        rules = self.rule_set
        candidates = candidates & self.actionable or candidates
        candidates = _without(
            candidates, map(rules.with_feature.__getitem__, self._features(shown))
        )
        candidates = _without(candidates, map(rules.with_item.__getitem__, shown))
        candidates = candidates & rules.sound_rules or candidates
        return (candidates & rules.strong_rules or candidates).min()

    def _adds_to(self, items: list[int], shown: list[int], picked: Iterable[list[int]]) -> bool:
        """Whether a rule brings a new feature, and is more than a shown rule made longer."""
        is_new = not set(self._features(shown)).issuperset(self._features(items))
        return is_new and not any(map(set(items).issuperset, picked))

    def _features(self, items: list[int]) -> list[str]:
        known = self.rule_set.binning.items
        return [known[item].feature for item in items]

    def _worded(self, number: int, matches: Matches, row: int) -> WordedItem:
        item = self.rule_set.binning.items[number]
        wording = self.resolution.wording[item.feature]
        scale = self.rule_set.binning.scales.get(item.feature)
        return WordedItem(
            item=item,
            text=self.texts[number],
            label=label(item.feature, wording),
            value=describe_value(matches.value(row, item.feature), wording, scale),
            implication=self.resolution.implications[number],
            interventions=self.resolution.interventions[number],
        )


def _without(candidates: BitMap, unwanted: Iterable[AbstractBitMap]) -> BitMap:
    """Take out each unwanted set in turn, unless that would leave nothing."""
    for rules in unwanted:
        if candidates.intersect(rules):
            candidates = candidates - rules or candidates
    return candidates
