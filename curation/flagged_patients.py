"""What knowledge does for an analysis's flagged patients. The process caches the last few."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from pyroaring import BitMap

from asthma_portal.caching import cached
from rules.explainer import Explainer
from rules.knowledge import resolve, suggested_knowledge
from rules.rule_set import RuleSet
from scoring.models import Analysis
from scoring.risk.model import RiskModel
from scoring.worklist.ranking import Ranking


class FlaggedPatients:
    """An analysis's flagged patients, whatever the marks."""

    def __init__(self, rule_set: RuleSet, ranking: Ranking, model: RiskModel) -> None:
        self.rule_set = rule_set
        self.matches = ranking.matches(rule_set, model)
        self.ids: list[str] = ranking.table.keys["id"].iloc[: ranking.flagged].tolist()

    def __len__(self) -> int:
        return len(self.matches)

    @cached_property
    def dependents(self) -> Counter[str]:
        """By feature, the patients whose reasons would name it under the suggested marks.

        The draft plays no part, so the order of review holds still while a clinician works.
        """
        binning = self.rule_set.binning
        suggested = Explainer(self.rule_set, resolve(suggested_knowledge(binning), binning))
        shown = (suggested.pick_rules(self.matches, row) for row in range(len(self)))
        return Counter(name for rules in shown for name in self.features_in(rules))

    def features_in(self, rules: list[int]) -> set[str]:
        return {name for rule in rules for name in self.rule_set.features_in(rule)}


@dataclass(frozen=True)
class ExplainedCounts:
    """Counts under some marks. `without_action` has the rows that no actionable rule explains."""

    rules: int
    explained: int
    with_action: int
    without_action: BitMap


@cached(3)
def flagged_of(rule_set: RuleSet, ranking: Ranking, analysis: Analysis) -> FlaggedPatients:
    return FlaggedPatients(rule_set, ranking, analysis.risk_model())


@cached(4)
def tally(explainer: Explainer, flagged: FlaggedPatients) -> ExplainedCounts:
    """Count the allowed rules, the explained patients, and those with an action."""
    reached = explainer.coverage(flagged.matches)
    return ExplainedCounts(
        rules=len(explainer.allowed),
        explained=len(reached.explained),
        with_action=len(reached.with_action),
        without_action=reached.explained - reached.with_action,
    )


@cached(4)
def action_gains(explainer: Explainer, flagged: FlaggedPatients) -> Counter[str]:
    """By feature, how many more patients an intervention on it would give an action, at least.

    It is a lower bound because only each patient's best rule is looked at.
    """
    explaining = flagged.matches.explaining
    without_action = tally(explainer, flagged).without_action
    best = ((explaining[row] & explainer.allowed).min() for row in without_action)
    return Counter(name for rule in best for name in flagged.features_in([rule]))


@cached(4)
def shown_rules(explainer: Explainer, flagged: FlaggedPatients) -> list[list[int]]:
    """Each flagged patient's reasons, as rule numbers."""
    return [explainer.pick_rules(flagged.matches, row) for row in range(len(flagged))]
