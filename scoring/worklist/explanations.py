"""Why patients have their risks. Files, pages and decision records all come from `explain`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from pyroaring import BitMap

from asthma_portal.arrays import IntArray
from rules.advice import Advisor, MetCheck, advisor_for, ordered_interventions
from rules.explainer import Explainer
from rules.matching import Matches
from rules.reasons import Reason
from scoring.risk.model import RiskModel
from scoring.worklist.contributions import Contribution, main_contributions
from scoring.worklist.ranking import Ranking

NO_RULE = "No rule fits."


@dataclass(frozen=True)
class Explanation:
    """All that is said of one patient's risk. Decision records store it.

    `contributions` stand in where no reason has a rate high enough to explain the risk.
    """

    risk: float
    base_rate: float
    rank: int
    patients: int
    flagged: bool
    reasons: list[Reason]
    explained: bool
    contributions: list[Contribution]
    checks: list[MetCheck] = field(default_factory=list)

    @property
    def interventions(self) -> list[str]:
        return ordered_interventions(self.checks, self.reasons)

    @property
    def unreviewed_checks(self) -> list[str]:
        return [check.name for check in self.checks if check.model_written]

    @property
    def implications(self) -> set[str]:
        return {each.implication for reason in self.reasons for each in reason.items} - {""}


@dataclass(frozen=True, eq=False)
class Explanations:
    """The rules picked for some rows of a ranking. Iterating gives each row's `Explanation`.

    Wording is the slow part, so it waits until then. `nth` counts within `rows`.
    """

    ranking: Ranking
    model: RiskModel
    explainer: Explainer
    rows: IntArray
    matches: Matches
    rules: list[list[int]]

    def __iter__(self) -> Iterator[Explanation]:
        reasons = [self.reasons(nth, rules) for nth, rules in enumerate(self.rules)]
        gaps = [nth for nth, own in enumerate(reasons) if not self.matches.explained_by(nth, own)]
        contributions = self._contributions(gaps)
        for nth, row in enumerate(self.rows.tolist()):
            yield Explanation(
                risk=float(self.ranking.risk[row]),
                base_rate=self.explainer.rule_set.binning.base.rate,
                rank=row + 1,
                patients=len(self.ranking),
                flagged=row < self.ranking.flagged,
                reasons=reasons[nth],
                explained=nth not in contributions,
                contributions=contributions.get(nth, []),
                checks=self.advisor.checks(row),
            )

    @property
    def advisor(self) -> Advisor:
        return advisor_for(self.explainer, self.ranking.table)

    def other_rules(self, nth: int) -> BitMap:
        """The allowed rules that fit but were not picked, best first."""
        return (self.matches.fitting(nth) & self.explainer.allowed) - BitMap(self.rules[nth])

    def reasons(self, nth: int, rules: Sequence[int]) -> list[Reason]:
        """These rules in words, with the patient's own values."""
        worded = (self.explainer.reason(rule, self.matches, nth) for rule in rules)
        return [self.advisor.fitted(reason, self.rows[nth]) for reason in worded]

    def _contributions(self, gaps: list[int]) -> dict[int, list[Contribution]]:
        if not gaps:
            return {}
        table = self.ranking.table.take(self.rows[gaps])
        return dict(zip(gaps, main_contributions(self.model, table, self.explainer), strict=True))


def explain(
    ranking: Ranking, model: RiskModel, explainer: Explainer, rows: Sequence[int]
) -> Explanations:
    """Explain these rows of a ranking, in the order given. Row 0 has rank 1."""
    chosen = np.array(rows, int)
    matches = ranking.matches(explainer.rule_set, model, chosen)
    rules = [explainer.pick_rules(matches, nth) for nth in range(len(chosen))]
    return Explanations(ranking, model, explainer, chosen, matches, rules)


def first_reasons(
    ranking: Ranking, model: RiskModel, explainer: Explainer, rows: Sequence[int]
) -> list[str]:
    """The first of the reasons that `explain` gives each row, in few words."""
    matches = ranking.matches(explainer.rule_set, model, np.array(rows, int))
    picked = (explainer.pick_rules(matches, nth, most=1) for nth in range(len(rows)))
    return [
        explainer.headline(rules[0], matches, nth) if rules else NO_RULE
        for nth, rules in enumerate(picked)
    ]
