"""Whether the reasons name what drives each patient's risk, and hold still under retraining."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import IntArray
from rules.matching import CREDIBLE_TIMES_RISK, Matches
from rules.picking import LARGE
from rules.rule_set import RuleSet
from scoring.stats.shares import Share

MOST_SAMPLED = 300
NEARLY_MAIN = 0.7
IDLE = 0.1
LOWERING = -0.01


@dataclass(frozen=True)
class Faithfulness:
    """Some patients' reasons against their weights. The main driver is the heaviest value."""

    main_driver_first: Share
    large_drivers_named: Share
    idle_conditions: Share
    lowering_conditions: Share
    rates_too_high: Share

    @property
    def patients(self) -> int:
        return self.main_driver_first.of

    @property
    def conditions_each(self) -> float:
        return self.idle_conditions.of / max(self.patients, 1)


def sampled(flagged: int) -> IntArray:
    """Rows of flagged patients, evenly spaced by rank: all of them, or MOST_SAMPLED."""
    return np.linspace(0, flagged - 1, min(flagged, MOST_SAMPLED)).round().astype(int)


def faithfulness(matches: Matches, picked: dict[int, list[int]]) -> Faithfulness:
    """Measure the rules that were picked for these rows. Every feature of the model counts."""
    rule_set, weights = matches.rule_set, matches.drivers.weights
    first, large, idle, lowering, too_high = [], [], [], [], []
    for values, (row, rules) in zip(weights.to_numpy()[list(picked)], picked.items(), strict=True):
        own, main = dict(zip(weights.columns.tolist(), values.tolist(), strict=True)), values.max()
        named = [name for rule in rules for name in rule_set.features_in(rule)]
        leading = (own.get(name, 0) for name in _leading(rule_set, rules))
        first.append(any(weight >= NEARLY_MAIN * main for weight in leading))
        large += [name in named for name, weight in own.items() if weight >= LARGE * main > 0]
        idle += [own.get(name, 0) < IDLE * main for name in named]
        lowering += [own.get(name, 0) < LOWERING for name in named]
        too_high += list(rule_set.expected_rate[rules] > CREDIBLE_TIMES_RISK * matches.risk[row])
    counted = (first, large, idle, lowering, too_high)
    return Faithfulness(*(Share.among(np.array(each, bool)) for each in counted))


def steadiness(
    rule_set: RuleSet, picked: Sequence[list[int]], again: Sequence[list[int]]
) -> float | None:
    """The mean Jaccard index of the features in each patient's first reason, picked twice."""
    pairs = zip(picked, again, strict=True)
    leading = ((_leading(rule_set, one), _leading(rule_set, other)) for one, other in pairs)
    overlaps = [len(one & other) / len(one | other) for one, other in leading if one or other]
    return float(np.mean(overlaps)) if overlaps else None


def _leading(rule_set: RuleSet, rules: list[int]) -> set[str]:
    return set(rule_set.features_in(rules[0])) if rules else set()
