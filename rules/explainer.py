"""A rule set under one body of knowledge: which rules may be shown, and three for each patient."""

from dataclasses import dataclass
from functools import cached_property

from pyroaring import BitMap, FrozenBitMap

from rules.knowledge import Resolution
from rules.matching import Matches
from rules.picking import REASONS_SHOWN, pick_rules
from rules.reasons import Reason, WordedItem
from rules.rule_set import RuleSet
from rules.sentences import at_a_glance, describe, describe_value, label, sentence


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

    def headline(self, rule: int, matches: Matches, row: int) -> str:
        """A rule in few words, with what weighs most for this patient first."""
        items = self.rule_set.items_in(rule)
        items.sort(key=lambda item: -matches.weight(row, self.rule_set.binning.items[item].feature))
        return at_a_glance([self.texts[item] for item in items])

    def coverage(self, matches: Matches) -> ExplainedRows:
        """Find the patients whom an allowed rule explains, and whom an actionable one does."""
        own = list(enumerate(matches.explaining))
        with_action = BitMap([row for row, rules in own if rules.intersect(self.actionable)])
        rest = self.allowed - self.actionable
        others = [row for row, rules in own if row not in with_action and rules.intersect(rest)]
        return ExplainedRows(with_action | BitMap(others), with_action)

    def pick_rules(self, matches: Matches, row: int, most: int = REASONS_SHOWN) -> list[int]:
        """Pick the rules to show a patient. Nothing else picks."""
        return pick_rules(matches, row, self.allowed, self.actionable, most)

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
            weight=round(matches.weight(row, item.feature), 3),
        )
