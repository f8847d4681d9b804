"""The limits that a rule must meet, chosen from the training rows, each with its reason."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray
from asthma_portal.errors import InputError
from rules.rule_set import Grade

MOST_ITEMS = 10
MANY_EVENTS = 200
RISKIEST_ROWS = 3_000
PAPER_TAU = 0.15
SUPPORTING_TAU = 0.01
PRUNED_BUDGET = 50_000
TAUS = tuple(step / 100 for step in range(31))
BY_ADMIN = "An admin set it."
BY_PAPER = "It is the paper's value."


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """An admin's own thresholds for strong rules. None leaves the choice to the analysis."""

    max_items: int | None = None
    min_commonality: float | None = None
    min_count: int | None = None
    min_confidence: float | None = None
    tau: float | None = None

    def __post_init__(self) -> None:
        if self.max_items is not None and not 1 <= self.max_items <= MOST_ITEMS:
            raise InputError(f"The most items in a rule must be from 1 to {MOST_ITEMS}.")
        if self.min_count is not None and self.min_count < 1:
            raise InputError("The minimum count must be at least 1.")
        shares = {"commonality": self.min_commonality, "confidence": self.min_confidence}
        for name, share in shares.items():
            if share is not None and not 0.0001 <= share <= 1:
                raise InputError(f"The minimum {name} must be a share from 0.0001 to 1.")
        if self.tau is not None and not 0 <= self.tau <= 1:
            raise InputError("Tau must be a share from 0 to 1.")


@dataclass(frozen=True, kw_only=True)
class Thresholds:
    """What the miner is asked for. `why` has a sentence for each of the other fields."""

    max_items: int
    min_commonality: float
    min_count: int
    min_confidence: float
    why: dict[str, str]

    def overridden(self, overrides: Overrides) -> Self:
        given = {
            name: value
            for name, value in asdict(overrides).items()
            if name in self.why and value is not None
        }
        return replace(self, **given, why=self.why | dict.fromkeys(given, BY_ADMIN))

    def narrowed(self, budget: int) -> Self | None:
        """Double the minimum commonality, for fewer rules; None if it is not ours to change."""
        if self.why["min_commonality"] in (BY_ADMIN, BY_PAPER) or self.min_commonality > 0.5:
            return None
        why = f"It was raised until a trial search found fewer than {budget:,} rules."
        return replace(
            self, min_commonality=2 * self.min_commonality, why=self.why | {"min_commonality": why}
        )


PAPER = Thresholds(
    max_items=5,
    min_commonality=0.002,
    min_count=5,
    min_confidence=0.5,
    why=dict.fromkeys(("max_items", "min_commonality", "min_confidence"), BY_PAPER)
    | {"min_count": "Fewer than five rows with the outcome are an anecdote, not a rule."},
)


def strong_thresholds(outcome: BoolArray, risk: FloatArray) -> Thresholds:
    """Choose strong rules' limits as the paper does: 1%, 50% and four items, eased if need be."""
    base = float(outcome.mean())
    riskiest = _risk_of_the_riskiest(risk)
    commonality, why_commonality = 0.01, "It is the paper's starting point."
    confidence, why_confidence = 0.5, "It is the paper's starting point."
    if base > 0.25:
        confidence = round(base + (1 - base) / 3, 2)
        why_confidence = (
            f"{base:.0%} of all rows have the outcome, so a strong rule must go a third of the "
            "way from there to certainty."
        )
    elif riskiest < 0.5:
        commonality = 0.005
        why_commonality = "The outcome is hard to predict, so rarer rules are let in."
        confidence = min(0.5, math.ceil(100 * max(riskiest, 2 * base)) / 100)
        why_confidence = (
            f"Even the riskiest patients have the outcome only {riskiest:.0%} of the time, so "
            "rules that reached 50% would mostly be luck. A strong rule must match that rate, "
            "and double the base rate."
        )
    events = int(outcome.sum())
    count = 10 if events >= MANY_EVENTS else 5
    why = {
        "max_items": "It is the paper's starting point, and longer rules are hard to read.",
        "min_commonality": why_commonality,
        "min_count": f"Of {events:,} rows with the outcome, under {count} could agree by luck.",
        "min_confidence": why_confidence,
    }
    return Thresholds(
        max_items=4,
        min_commonality=commonality,
        min_count=count,
        min_confidence=confidence,
        why=why,
    )


def _risk_of_the_riskiest(risk: FloatArray) -> float:
    """The mean risk of the top 2% to 5% of rows, enough of them for a rule's rate to hold."""
    rows = np.clip(RISKIEST_ROWS, 0.02 * len(risk), 0.05 * len(risk))
    return float(np.sort(risk)[-math.ceil(rows) :].mean())


def supporting_thresholds(outcome: BoolArray) -> Thresholds:
    base = float(outcome.mean())
    why = {
        "max_items": "Supporting rules are kept short.",
        "min_commonality": "It is low enough to reach patients whose risk has a rarer cause.",
        "min_count": PAPER.why["min_count"],
        "min_confidence": f"It is clearly above the base rate of {base:.1%}.",
    }
    return Thresholds(
        max_items=3,
        min_commonality=0.001,
        min_count=PAPER.min_count,
        min_confidence=math.ceil(10_000 * min(1.25 * base, base + (1 - base) / 6)) / 10_000,
        why=why,
    )


def choose_tau(
    grade: Grade, left: Sequence[int], overrides: Overrides, *, paper: bool
) -> tuple[float, str]:
    """Tau and its reason, given how many rules each of TAUS would leave."""
    if grade is Grade.SUPPORTING:
        tau, why = SUPPORTING_TAU, "It is small, so that modest but real differences in risk stay."
    elif overrides.tau is not None:
        return overrides.tau, BY_ADMIN
    elif paper:
        return PAPER_TAU, BY_PAPER
    else:
        tau, why = _knee(left), "It is the knee of the curve: a higher tau drops few more rules."
    few_enough = (each for each, rules in zip(TAUS, left, strict=True) if rules <= PRUNED_BUDGET)
    needed = min(next(few_enough, PAPER_TAU), PAPER_TAU)
    if needed > tau:
        return needed, f"It was raised to bring the rules left toward {PRUNED_BUDGET:,}."
    return tau, why


def _knee(left: Sequence[int]) -> float:
    """Where the curve lies farthest below the line that joins its ends."""
    return TAUS[int(np.argmax(np.linspace(left[0], left[-1], len(left)) - left))]
