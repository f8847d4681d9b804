from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rules.matching import Drivers, Matches
from scoring.evaluation import evaluate
from scoring.evaluation.faithfulness import Faithfulness, faithfulness, sampled, steadiness
from scoring.report import render
from scoring.stats.shares import Share
from tests.examples import example_findings, example_table
from tests.rules.test_explainer import TRAITS, rule_set_of

RULES = rule_set_of({"ab": 0.5, "c": 0.4, "ad": 0.3})
AB, C, AD = range(3)


def test_a_hand_worked_pair_of_patients():
    weights = pd.DataFrame(
        {"a": [0.8, 0.05], "b": [0.05, 0], "c": [1.0, 0], "d": [0, -0.1], "unbinned": [0.5, 1.0]}
    )
    values = pd.DataFrame(1.0, range(2), list(TRAITS))
    matches = Matches(RULES, values, np.array([0.22, 0.3]), lambda: Drivers(weights, None))

    found = faithfulness(matches, {0: [AB, C], 1: [AD]})

    assert found == Faithfulness(
        main_driver_first=Share(1, 2),
        large_drivers_named=Share(2, 4),
        idle_conditions=Share(3, 5),
        lowering_conditions=Share(1, 5),
        rates_too_high=Share(1, 3),
    )
    assert found.conditions_each == 2.5


def test_steadiness_compares_the_features_of_first_reasons():
    picked, again = [[AB, C], [C], [C], []], [[AD, C], [C, AB], [], []]
    assert steadiness(RULES, picked, again) == pytest.approx((1 / 3 + 1 + 0) / 3)
    assert steadiness(RULES, [[]], [[]]) is None


def test_the_sample_spans_the_flagged_and_repeats_nobody():
    assert (sampled(0).tolist(), sampled(3).tolist()) == ([], [0, 1, 2])
    assert (len(set(sampled(301))), sampled(2_000)[-1]) == (300, 1_999)


def test_an_analysis_meets_the_aims_and_its_report_says_how_it_measured():
    evaluation = evaluate(example_table(), example_findings())
    found = evaluation.faithfulness
    assert found.main_driver_first.rate >= 0.95
    assert found.large_drivers_named.rate >= 0.75
    assert found.idle_conditions.rate <= 0.12
    assert found.lowering_conditions.rate <= 0.02
    assert found.conditions_each <= 6
    assert found.rates_too_high.rate <= 0.02
    assert 0.44 < evaluation.steadiness < 1
    assert "on a random 90% of them" in render(evaluation)


def test_a_fit_stored_without_a_retrained_model_claims_no_steadiness():
    findings = example_findings()
    fit = replace(findings.fit, tested=None, retrained=None)
    evaluation = evaluate(example_table(), replace(findings, fit=fit))
    assert evaluation.faithfulness.patients == 100
    assert evaluation.steadiness is None
    assert "random 90%" not in render(evaluation)
