import pytest

from rules.reasons import Reason
from rules.rule_set import Grade
from rules.sentences import at_a_glance


def reason(rate, matched):
    return Reason((), Grade.STRONG, rate, round(rate * matched), matched)


def test_a_rate_that_rests_on_few_patients_is_rough():
    few, many = reason(0.3, 30), reason(0.3, 3_000)
    assert few.likely_rates == pytest.approx((0.161, 0.490), abs=0.001)
    assert many.likely_rates == pytest.approx((0.258, 0.346), abs=0.001)
    assert (few.is_rough, many.is_rough) == (True, False)


def test_a_low_rate_is_rough_if_it_may_be_double_or_half():
    assert reason(0.05, 200).is_rough


def test_a_certain_outcome_still_has_a_range():
    low, high = reason(1.0, 500).likely_rates
    assert 0.9 < low < high <= 1


def test_a_glance_drops_only_words_that_leave_it_true():
    phrases = [
        "3 or more ED visits in the past year",
        "no flu vaccine in the past year",
        "2 or more stays in 90 days",
        "sleep apnea: yes",
    ]
    assert at_a_glance(phrases) == (
        "3+ ED visits · no flu vaccine in the past year · 2+ stays in 90 days · sleep apnea"
    )
