"""From mined rules to a rule set: prune each grade, give its rules their rates, and join them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rules.mining import MinedRules
from rules.rates import Rows, expected_rates
from rules.rule_set import Grade, RuleSet
from rules.thresholds import SUPPORTING_TAU, TAUS, strong_tau
from scoring.rule_search import Mined, Plan
from scoring.settings import Settings

FIGURES = ["strong", "expected_rate", "with_outcome", "matched"]


@dataclass(frozen=True)
class Phases:
    """One grade's rules after each phase. `tau_curve` pairs each tau with the rules it leaves.

    Those `kept` have an expected rate that is clearly above the base rate, and have one grade.
    """

    mined: int
    pruned: int
    kept: int
    tau: float
    why_tau: str
    tau_curve: tuple[tuple[float, int], ...]


def grade_rules(
    plan: Plan, mined: Mined, rows: Rows, settings: Settings
) -> tuple[RuleSet, dict[Grade, Phases]]:
    taus = {grade: _tau(grade, rules, settings) for grade, rules in mined.items()}
    pruned = {grade: rules.prune(taus[grade][0]) for grade, rules in mined.items()}
    rule_set = _joined(plan, pruned, rows)
    phases = {
        grade: Phases(
            len(rules),
            len(pruned[grade]),
            int(np.count_nonzero(rule_set.strong == (grade is Grade.STRONG))),
            *taus[grade],
            tuple(zip(TAUS, rules.count_by_tau(TAUS), strict=True)),
        )
        for grade, rules in mined.items()
    }
    return rule_set, phases


def _tau(grade: Grade, rules: MinedRules, settings: Settings) -> tuple[float, str]:
    if grade is Grade.STRONG:
        return strong_tau(rules, settings.thresholds, paper=settings.paper)
    return SUPPORTING_TAU, "It is small, so that modest but real differences in risk stay."


def _joined(plan: Plan, pruned: Mined, rows: Rows) -> RuleSet:
    if not pruned:
        return RuleSet.empty(plan.binning)
    places = range(max(rules.members.shape[1] for rules in pruned.values()))
    frames = (
        pd.DataFrame(rules.members)
        .reindex(columns=places, fill_value=-1)
        .assign(
            strong=grade is Grade.STRONG,
            expected_rate=expected_rates(rules, rows, plan.searches[grade].shrinkage),
            with_outcome=rules.with_outcome,
            matched=rules.matched,
        )
        for grade, rules in pruned.items()
    )
    frame = pd.concat(frames).drop_duplicates(places)
    base = plan.binning.base.rate
    frame = frame[frame["expected_rate"] >= base + 0.1 * min(base, 1 - base)]
    figures = (frame[name].to_numpy() for name in FIGURES)
    return RuleSet(plan.binning, frame[places].to_numpy(np.int32), *figures).best_first()
