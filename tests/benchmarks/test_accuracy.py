import numpy as np
import pandas as pd
import pytest

from benchmarks import __main__ as runner
from benchmarks import accuracy

MANY_VISITS = {"feature": "visits", "above": 1, "up_to": None}
SMOKER = {"feature": "smoker", "values": ["1"]}
PUBLIC = {"feature": "payer", "values": ["Public"]}


def rule(rate, *items):
    return {"grade": "strong", "expected_rate": rate, "items": list(items)}


def values(figures):
    return [round(figure.value, 1) for figure in figures]


def test_a_rule_explains_from_halfway_between_the_base_rate_and_the_risk():
    assert accuracy.is_explained({"risk": 0.75, "rules": [rule(0.3), rule(0.5)]}, base_rate=0.25)
    assert not accuracy.is_explained({"risk": 0.75, "rules": [rule(0.49)]}, base_rate=0.25)


def test_claims_pool_each_shown_rule_once_and_count_reasons_that_do_not_fit():
    held = pd.DataFrame(
        {
            "visits": [2.0, 3.0, 1.0, np.nan],
            "smoker": [1.0, 0.0, 1.0, 1.0],
            "payer": pd.Categorical(["Public", "Public", "Public", None]),
        }
    )
    both, public = rule(0.6, MANY_VISITS, SMOKER), rule(0.2, PUBLIC)
    flagged = {0: {"rules": [both, public]}, 3: {"rules": [public]}}
    figures = accuracy.claims(flagged, held, np.array([True, False, False, True]))
    assert values(figures) == [1, 30, 50, 20]


def test_reasons_are_set_beside_the_effects_of_the_values():
    effects = pd.DataFrame({"visits": [1.0, 1.0], "smoker": [0.6, 0.05], "payer": [0.0, -0.2]})
    lines = [
        {"risk": 0.3, "rules": [rule(0.3, MANY_VISITS)]},
        {"risk": 0.3, "rules": [rule(0.7, SMOKER, PUBLIC), rule(0.3, MANY_VISITS)]},
    ]
    assert values(accuracy.reasons(lines, effects)) == [50, 66.7, 50, 25, 33.3, 2]


@pytest.mark.parametrize(
    ("words", "runs"),
    [
        ("accuracy mining", [("accuracy", []), ("mining", [])]),
        ("accuracy year.csv --id year", [("accuracy", ["year.csv", "--id", "year"])]),
    ],
)
def test_only_accuracy_takes_arguments(monkeypatch, words, runs):
    seen = []
    monkeypatch.setattr(runner, "_holds", lambda *run: not seen.append(run))
    runner.main(words.split())
    assert seen == runs
