"""A rule set under one body of knowledge: which rules may be shown, and three for each patient."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pyroaring import AbstractBitMap, BitMap, FrozenBitMap

from rules.knowledge import Resolution
from rules.matching import Matches
from rules.reasons import Condition, Reason
from rules.rule_set import RuleSet
from rules.sentences import describe, describe_value, label, sentence

REASONS_SHOWN = 3


@dataclass(frozen=True)
class Coverage:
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

    def coverage(self, matches: Matches) -> Coverage:
        """Whoever has an action is explained, so only the others are looked at twice."""
        own = list(enumerate(matches.explaining))
        with_action = BitMap([row for row, rules in own if rules.intersect(self.actionable)])
        rest = self.allowed - self.actionable
        others = [row for row, rules in own if row not in with_action and rules.intersect(rest)]
        return Coverage(with_action | BitMap(others), with_action)

    def ranked(self, matches: Matches, row: int) -> list[int]:
        """The rules to show a patient, picked one by one so that they differ.

        The first explains the patient, if any allowed rule does. Each pick prefers, in this order:
        an actionable rule; no feature shown yet; no item shown yet; a sound rule; a strong one;
        the best rate. A rule that would only repeat is passed over, even if that leaves fewer.
        """
        left = matches.fitting(row) & self.allowed
        candidates = matches.among_explaining(row, left) or left
        picked: list[int] = []
        while candidates and len(picked) < REASONS_SHOWN:
            rule = self._best(candidates, picked)
            if not self._repeats(rule, picked):
                picked.append(rule)
            left.remove(rule)
            candidates = left
        return picked

    def reasons(self, matches: Matches, row: int) -> list[Reason]:
        return [self.reason(rule, matches, row) for rule in self.ranked(matches, row)]

    def reason(self, rule: int, matches: Matches, row: int) -> Reason:
        found = self.rule_set[rule]
        return Reason(
            tuple(self._condition(item, matches, row) for item in self.rule_set.items_in(rule)),
            found.grade,
            found.expected_rate,
            found.counts.with_outcome,
            found.counts.matched,
        )

    def _best(self, candidates: BitMap, picked: list[int]) -> int:
        rules = self.rule_set
        shown = [item for rule in picked for item in rules.items_in(rule)]
        features = self._features(picked)
        candidates = candidates & self.actionable or candidates
        candidates = _without(candidates, (rules.with_feature[name] for name in features))
        candidates = _without(candidates, (rules.with_item[item] for item in shown))
        candidates = candidates & rules.sound_rules or candidates
        return (candidates & rules.strong_rules or candidates).min()

    def _repeats(self, rule: int, picked: list[int]) -> bool:
        """Whether it brings no new feature, or is a shown rule with more conditions."""
        items_in = self.rule_set.items_in
        extends = any({*items_in(shown)} <= {*items_in(rule)} for shown in picked)
        return extends or self._features([rule]).keys() <= self._features(picked).keys()

    def _features(self, rules: list[int]) -> dict[str, None]:
        items, items_in = self.rule_set.binning.items, self.rule_set.items_in
        return dict.fromkeys(items[item].feature for rule in rules for item in items_in(rule))

    def _condition(self, number: int, matches: Matches, row: int) -> Condition:
        item = self.rule_set.binning.items[number]
        wording = self.resolution.wording[item.feature]
        scale = self.rule_set.binning.scales.get(item.feature)
        return Condition(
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
        candidates = candidates - rules or candidates
    return candidates
