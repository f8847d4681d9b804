"""Of the many rules that fit a patient, the few that name what drives their risk.

Weights are taken as shares of the main driver's. A *driver* is a feature with a share of IDLE or
more that does not restate a heavier one. A rule is *clean* if it holds only drivers not yet said.
Bitmaps narrow the rules down by what must hold, and their worth decides among those left.
"""

import numpy as np
from pyroaring import AbstractBitMap, BitMap

from asthma_portal.arrays import FloatArray
from rules.matching import Matches

REASONS_SHOWN = 3
USUAL_CONDITIONS = 5
MOST_CONDITIONS = 8
IDLE = 0.15
LARGE = 0.5
WORTH_OF_LARGE = 0.5
COST_OF_RESTATING = 0.6
COST_OF_LOWERING = 1.0
COST_OF_FEW_OUTCOMES = 1.5
COST_OF_UNDERSTATING = 0.2
NEARLY_EQUAL = 0.05
LEAST_WEIGHT = 0.001


def pick_rules(
    matches: Matches, row: int, allowed: AbstractBitMap, actionable: AbstractBitMap, most: int
) -> list[int]:
    """The allowed rules to show a patient, up to `most`. The first holds their main driver.

    One of them explains the patient if any can, and the first does if it can. A rate far above the
    patient's risk is accepted only where no other would explain them. No more is then added.
    """
    if not (fitting := matches.fitting(row) & allowed):
        return []
    credible = matches.among_credible(row, fitting)
    will_do = matches.among_explaining(row, credible) or credible == fitting
    picker = _Picker(matches, row, credible if will_do else fitting, actionable)
    picked = [picker.best(picker.first_candidates())]
    while len(picked) < most:
        picker.take(picked[-1])
        if not ((will_do or picker.to_explain) and (rules := picker.next_candidates())):
            break
        picked.append(picker.best(rules))
    return picked


class _Picker:
    """One patient's rules while theirs are picked. A feature is known by its place in the binning.

    `worth` has an entry for each feature and `cost` for each item, then a 0 for rules' padding.
    """

    def __init__(self, matches: Matches, row: int, rules: BitMap, actionable: AbstractBitMap):
        self.rule_set, self.actionable, self.rules = matches.rule_set, actionable, rules
        self.holding = list(self.rule_set.with_feature.values())
        self.same_fact, self.risk = matches.same_fact, matches.risk[row]
        self.to_explain = matches.among_explaining(row, rules)
        weights = matches.weights[row]
        self.drivers = self._drivers(weights)
        shares = weights / max(weights[self.drivers[0]], LEAST_WEIGHT)
        worth = np.minimum(shares, IDLE) - 2 * IDLE - COST_OF_LOWERING * (weights < 0)
        worth -= COST_OF_RESTATING * self.same_fact[self.drivers].any(axis=0)
        large = [each for each in self.drivers if shares[each] >= LARGE][:MOST_CONDITIONS]
        self.room = max(USUAL_CONDITIONS, len(large))
        # A driver earns its place only if it outweighs the first for which there is no room.
        cost = shares[self.drivers[self.room :]].max(initial=IDLE)
        worth[self.drivers] = shares[self.drivers] - cost
        worth[large] += WORTH_OF_LARGE
        self.worth = np.append(worth, 0)
        self.cost = np.append(COST_OF_UNDERSTATING * matches.understated(row), 0)
        others = np.ones(len(weights), bool)
        others[self.drivers] = False
        self.clean = matches.without(rules, others)

    def first_candidates(self) -> BitMap:
        rules = self.rules & self.holding[self.drivers[0]]
        explaining = rules & self.to_explain
        return explaining & self.clean or explaining or rules & self.clean or rules

    def next_candidates(self) -> BitMap:
        short = self.rule_set.with_at_most(self.room)
        if explaining := self.to_explain & short or self.to_explain:
            return explaining & self.clean or explaining
        return self.clean & self.rule_set.notable & short

    def take(self, rule: int) -> None:
        """What this rule says is then worth nothing more."""
        shown = [feature for feature in self.rule_set.features[rule].tolist() if feature >= 0]
        said = np.flatnonzero(self.same_fact[shown].any(axis=0))
        self.worth[said] = np.minimum(self.worth[said], -IDLE - COST_OF_RESTATING)
        self.clean = self.clean.difference(*(self.holding[feature] for feature in said))
        self.room -= len(shown)
        if rule in self.to_explain:
            self.to_explain = BitMap()

    def best(self, candidates: BitMap) -> int:
        """Of the worthiest, an actionable one; of those, the one whose rate is nearest the risk."""
        numbers = np.asarray(candidates.to_array())
        worth = self.worth[self.rule_set.features[numbers]].sum(axis=1)
        worth -= self.cost[self.rule_set.members[numbers]].sum(axis=1)
        worth -= COST_OF_FEW_OUTCOMES / np.sqrt(self.rule_set.with_outcome[numbers])
        near = numbers[worth >= worth.max() - NEARLY_EQUAL].tolist()
        near = [rule for rule in near if rule in self.actionable] or near
        return int(min(near, key=lambda rule: abs(self.rule_set.expected_rate[rule] - self.risk)))

    def _drivers(self, weights: FloatArray) -> list[int]:
        """Heaviest first, among the features that these rules hold. There is always one."""
        drivers: list[int] = []
        stated = np.zeros(len(weights), bool)
        for feature in np.argsort(-weights, kind="stable").tolist():
            if drivers and weights[feature] < IDLE * max(weights[drivers[0]], LEAST_WEIGHT):
                break
            if not stated[feature] and self.rules.intersect(self.holding[feature]):
                drivers.append(feature)
                stated |= self.same_fact[feature]
        return drivers
