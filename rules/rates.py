"""Expected rates: what a rule's outcome rate will be among new patients.

A mined confidence is too high, as the search picks lucky rules. The model's out-of-fold risks owe
nothing to that luck, so a rule's rate starts at the mean risk of its rows, and moves toward its
confidence by `with_outcome / (with_outcome + shrinkage)`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from rules.mining import MinedRules

if TYPE_CHECKING:
    from rules.risk_sums import RiskBitmaps

SHRINKAGES = (10_000, 3_000, 1_000, 300, 100)
EVIDENCE = 300_000
TRIAL_RULES = 20_000


@dataclass(frozen=True, eq=False)
class RatingRows:
    """Training rows as mining sees them: items by rows, outcomes, and out-of-fold risks."""

    membership: BoolArray
    outcome: BoolArray
    risk: FloatArray

    def __getitem__(self, chosen: BoolArray) -> Self:
        membership = self.membership.compress(chosen, axis=1)
        return type(self)(membership, self.outcome[chosen], self.risk[chosen])

    def totals(self, members: IntArray) -> tuple[FloatArray, FloatArray]:
        """For each rule, the rows that fit it and their mean risk."""
        rows, risks = self._bitmaps.totals(members)
        return rows, risks / np.maximum(rows, 1)

    @cached_property
    def _bitmaps(self) -> "RiskBitmaps":
        from rules.risk_sums import RiskBitmaps

        return RiskBitmaps(self.membership, self.risk)


def rate_rules(rules: MinedRules, rows: RatingRows, shrinkage: int) -> FloatArray:
    """Each rule's expected rate."""
    _, mean_risk = rows.totals(rules.members)
    return np.round(_shrunk(rules, mean_risk, shrinkage), 4)


def fit_shrinkage(rules: MinedRules, mined_on: RatingRows, held_back: RatingRows) -> int:
    """The shrinkage under which these rules' rates best foretell rows that were not mined.

    A small trial is noisy, so the fewer outcomes are held back, the more shrinkage is required.
    """
    rules = rules[:: 1 + len(rules) // TRIAL_RULES]
    _, mean_risk = mined_on.totals(rules.members)
    matched, held_risk = held_back.totals(rules.members)
    with_outcome, _ = held_back[held_back.outcome].totals(rules.members)
    surprise = with_outcome / np.maximum(matched, 1) - held_risk

    def error(shrinkage: int) -> float:
        foretold = _shrunk(rules, mean_risk, shrinkage) - mean_risk
        return float(matched @ (surprise - foretold) ** 2)

    least = min(SHRINKAGES[0], EVIDENCE / max(1, held_back.outcome.sum()))
    return min((each for each in SHRINKAGES if each >= least), key=error)


def _shrunk(rules: MinedRules, mean_risk: FloatArray, shrinkage: int) -> FloatArray:
    trust = rules.with_outcome / (rules.with_outcome + shrinkage)
    return np.asarray(mean_risk + trust * (rules.confidence - mean_risk))
