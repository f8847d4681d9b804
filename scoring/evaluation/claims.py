"""What the rules that flagged patients are shown claim, against what the test rows bear out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import BoolArray, IntArray
from rules.explainer import Explainer
from rules.matching import Matches
from rules.rule_set import Grade
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share, wilson_interval

BANDS = 3
LEAST_RULES_FOR_BANDS = 12
EXAMPLES = 5


@dataclass(frozen=True)
class Claim:
    """Some shown rules, pooled: each pair of a rule and a test row that fits it counts once.

    `rows` is how many different test rows that involves. `lowest` and `highest` are the rules'
    expected rates; `grade` is None where the rules were grouped by that rate.
    """

    grade: Grade | None
    lowest: float
    highest: float
    rules: int
    rows: int
    mined: float
    expected: float
    observed: Estimate


@dataclass(frozen=True)
class Example:
    sentence: str
    grade: Grade
    shown_to: int
    expected: float
    mined: Share
    observed: Share


@dataclass(frozen=True)
class Claims:
    """Claimed against observed rates. `examples` are the rules shown most often."""

    overall: Claim | None
    by_grade: tuple[Claim, ...]
    by_rate: tuple[Claim, ...]
    examples: tuple[Example, ...]


def claims(
    explainer: Explainer, matches: Matches, picked: list[list[int]], outcome: BoolArray
) -> Claims:
    """`matches` has every test row, and `picked` the rules shown to a sample of the flagged."""
    rule_set = explainer.rule_set
    shown = Counter(rule for rules in picked for rule in rules)
    fits = {rule: np.asarray(matches.patients_fitting(rule).to_array()) for rule in shown}
    rules = np.array(sorted(shown), int)

    def claim(chosen: IntArray, grade: Grade | None = None) -> Claim:
        sizes = [len(fits[rule]) for rule in chosen]
        expected = rule_set.expected_rate[chosen]
        confidence = rule_set.with_outcome[chosen] / rule_set.matched[chosen]
        rows, observed = _pooled([fits[rule] for rule in chosen], outcome)
        mined, mean = (float(np.average(each, weights=sizes)) for each in (confidence, expected))
        lowest, highest = float(expected.min()), float(expected.max())
        return Claim(grade, lowest, highest, len(chosen), rows, mined, mean, observed)

    def example(number: int) -> Example:
        rule = rule_set[number]
        mined = Share(rule.counts.with_outcome, rule.counts.matched)
        sentence, observed = explainer.sentence(number), Share.among(outcome[fits[number]])
        return Example(sentence, rule.grade, shown[number], rule.expected_rate, mined, observed)

    strong = rule_set.strong[rules]
    graded = {Grade.STRONG: rules[strong], Grade.SUPPORTING: rules[~strong]}
    bands = np.array_split(rules, BANDS) if len(rules) >= LEAST_RULES_FOR_BANDS else []
    return Claims(
        overall=claim(rules) if shown else None,
        by_grade=tuple(claim(own, grade) for grade, own in graded.items() if len(own)),
        by_rate=tuple(map(claim, bands)),
        examples=tuple(example(rule) for rule, _ in shown.most_common(EXAMPLES)),
    )


def _pooled(fits: Sequence[IntArray], outcome: BoolArray) -> tuple[int, Estimate]:
    """Pool the rules' rows into one rate. They overlap, so the interval uses Kish's effective n."""
    weight = np.bincount(np.concatenate(fits), minlength=len(outcome)).astype(float)
    rate, effective = weight[outcome].sum() / weight.sum(), weight.sum() ** 2 / (weight**2).sum()
    return int(np.count_nonzero(weight)), wilson_interval(float(rate), float(effective))
