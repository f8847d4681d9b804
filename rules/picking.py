"""Of the many rules that fit a patient, the few that name what drives their risk.

Weights are taken as shares of the main driver's. A *driver* is a feature with a share of IDLE or
more that does not restate a heavier one. A rule is *clean* if it holds only drivers not yet shown.
Bitmaps narrow the rules down by what must hold, and their worth decides among those left.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from pyroaring import AbstractBitMap, BitMap

from asthma_portal.arrays import FloatArray
from rules.matching import Matches

REASONS_SHOWN = 3
CONDITIONS_SHOWN = 6
IDLE = 0.15
COST_OF_RESTATING = 0.6
COST_OF_LOWERING = 1.0
NEARLY_EQUAL = 0.05


@dataclass(frozen=True, eq=False)
class Picker:
    """Picks among the `allowed` rules. `actionable` are those with an intervention."""

    matches: Matches
    allowed: AbstractBitMap
    actionable: AbstractBitMap

    def pick(self, row: int) -> list[int]:
        """The rules to show a patient. The first holds their main driver.

        One of them explains the patient if any can, and the first does if it can. A rate far above
        the patient's risk is shown only where there is no other, and then alone.
        """
        fitting = self.matches.fitting(row) & self.allowed
        if not fitting:
            return []
        credible = self.matches.among_credible(row, fitting)
        patient = _Patient(self, row, credible or fitting)
        picked = [patient.show(patient.first_candidates())]
        while credible and len(picked) < REASONS_SHOWN and (rules := patient.next_candidates()):
            picked.append(patient.show(rules))
        return picked


class _Patient:
    """One patient's rules while theirs are picked, and what has been shown so far."""

    def __init__(self, picker: Picker, row: int, rules: BitMap) -> None:
        matches = picker.matches
        self.rule_set, self.actionable, self.rules = matches.rule_set, picker.actionable, rules
        self.risk, self.same_facts = matches.risk[row], matches.drivers.same_facts
        self.to_explain = matches.among_explaining(row, rules)
        self.room = CONDITIONS_SHOWN
        holding = self.rule_set.with_feature
        by_weight = matches.weights(row).items()
        self.weights = {name: each for name, each in by_weight if rules.intersect(holding[name])}
        self.main, heaviest = next(iter(self.weights.items()))
        self.unit = max(heaviest, 1e-3)
        self.said: set[str] = set()
        self.drivers = set(self._drivers())

    def first_candidates(self) -> BitMap:
        rules = self.rules & self.rule_set.with_feature[self.main]
        explaining = rules & self.to_explain
        return self._clean(explaining) or explaining or self._clean(rules) or rules

    def next_candidates(self) -> BitMap:
        if self.to_explain:
            return self._clean(self.to_explain) or self.to_explain
        return self._clean(self.rules & self.rule_set.notable) & self.rule_set.with_at_most(
            self.room
        )

    def show(self, candidates: BitMap) -> int:
        """Take the worthiest of these rules, and note what it says."""
        numbers = np.asarray(candidates.to_array())
        worth = self._item_worth()[self.rule_set.members[numbers]].sum(axis=1)
        near = numbers[worth >= worth.max() - NEARLY_EQUAL]
        near = near[[rule in self.actionable for rule in near.tolist()]].tolist() or near.tolist()
        rule = int(near[np.argmin(np.abs(self.rule_set.expected_rate[near] - self.risk))])
        shown = self.rule_set.features_in(rule)
        self.said.update(*(self.same_facts[name] for name in shown))
        self.drivers -= self.said
        self.room -= len(shown)
        self.to_explain = BitMap() if rule in self.to_explain else self.to_explain
        return rule

    def _drivers(self) -> Iterator[str]:
        stated: set[str] = set()
        for name, weight in self.weights.items():
            if weight >= IDLE * self.unit and name not in stated:
                stated |= self.same_facts[name]
                yield name

    def _clean(self, rules: BitMap) -> BitMap:
        others = (name for name in self.weights if name not in self.drivers)
        return rules.difference(*map(self.rule_set.with_feature.__getitem__, others), BitMap())

    def _item_worth(self) -> FloatArray:
        """Each item's worth, then a 0 for the padding of short rules."""
        restating = self.said.union(*(self.same_facts[name] for name in self.drivers))
        items_of = self.rule_set.binning.items_of
        worth = np.zeros(len(self.rule_set.binning.items) + 1)
        for name, weight in self.weights.items():
            share = weight / self.unit
            if name not in self.drivers:
                share = min(share - IDLE, 0) - COST_OF_RESTATING * (name in restating)
            worth[items_of[name]] = share - IDLE - COST_OF_LOWERING * (weight < 0)
        return worth
