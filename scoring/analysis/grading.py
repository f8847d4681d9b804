"""From mined rules to a rule set: prune each grade, give its rules their rates, and join them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from rules.mining import MinedRules
from rules.rates import RatingRows, rate_rules
from rules.rule_set import COLUMNS, Grade, RuleSet
from rules.thresholds import TAUS, choose_tau
from scoring.analysis.rule_search import MinedByGrade, Plan
from scoring.settings.analysis import Settings

LEAST_LIFT = 0.1


@dataclass(frozen=True)
class PhaseCounts:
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
    plan: Plan, mined: MinedByGrade, rows: RatingRows, settings: Settings
) -> tuple[RuleSet, dict[Grade, PhaseCounts]]:
    mined = {
        grade: _with_pairs_spared(rules) if grade is Grade.SUPPORTING else rules
        for grade, rules in mined.items()
    }
    curves = {grade: rules.count_by_tau(TAUS) for grade, rules in mined.items()}
    taus = {
        grade: choose_tau(grade, curve, settings.thresholds, paper=settings.paper)
        for grade, curve in curves.items()
    }
    pruned = {grade: rules.prune(taus[grade][0]) for grade, rules in mined.items()}
    rule_set = _joined(plan, pruned, rows)
    phases = {
        grade: PhaseCounts(
            len(rules),
            len(pruned[grade]),
            int(np.count_nonzero(rule_set.strong == (grade is Grade.STRONG))),
            *taus[grade],
            tuple(zip(TAUS, curves[grade], strict=True)),
        )
        for grade, rules in mined.items()
    }
    return rule_set, phases


def _with_pairs_spared(rules: MinedRules) -> MinedRules:
    """Let no tau prune a pair that beats both its items. Three pairs can name six drivers."""
    spared = ((rules.members >= 0).sum(axis=1) == 2) & (rules.improvement > 0)
    return replace(rules, subset_matched=np.where(spared, 0, rules.subset_matched))


def _joined(plan: Plan, pruned: MinedByGrade, rows: RatingRows) -> RuleSet:
    if not pruned:
        return RuleSet.empty(plan.binning)
    places = range(max(rules.members.shape[1] for rules in pruned.values()))
    frames = []
    for grade, rules in pruned.items():
        expected_rate = rate_rules(rules, rows, plan.searches[grade].shrinkage)
        strong = np.full(len(rules), grade is Grade.STRONG)
        figures = [strong, expected_rate, rules.with_outcome, rules.matched]
        members = pd.DataFrame(rules.members).reindex(columns=places, fill_value=-1)
        frames.append(members.assign(**dict(zip(COLUMNS, figures, strict=True))))
    frame = pd.concat(frames).drop_duplicates(places)
    base = plan.binning.base.rate
    frame = frame[frame["expected_rate"] >= base + LEAST_LIFT * min(base, 1 - base)]
    columns = (frame[name].to_numpy() for name in COLUMNS)
    return RuleSet(plan.binning, frame[places].to_numpy(np.int32), *columns).best_first()
