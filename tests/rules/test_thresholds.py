import numpy as np
import pytest

from asthma_portal.errors import InputError
from rules.rule_set import Grade
from rules.thresholds import BY_ADMIN, PAPER, TAUS, Overrides, choose_tau, strong_thresholds


def chosen(base_rate, top_risk):
    row = np.arange(10_000)
    return strong_thresholds(row < base_rate * 10_000, np.where(row < 1_000, top_risk, 0.01))


def test_an_easy_outcome_keeps_the_papers_starting_point():
    easy = chosen(0.1, top_risk=0.75)
    assert (easy.max_items, easy.min_commonality, easy.min_confidence) == (4, 0.01, 0.5)


def test_a_hard_outcome_lowers_both_and_says_why():
    hard = chosen(0.04, top_risk=0.25)
    assert (hard.min_commonality, hard.min_confidence) == (0.005, 0.25)
    assert "only 25% of the time" in hard.why["min_confidence"]


def test_a_common_outcome_needs_more_than_its_base_rate():
    assert chosen(0.7, top_risk=0.9).min_confidence == 0.8


def test_the_rule_budget_never_overrules_an_admin_or_the_paper():
    own = chosen(0.1, 0.75).overridden(Overrides(min_commonality=0.03))
    assert (own.min_commonality, own.why["min_commonality"]) == (0.03, BY_ADMIN)
    assert own.narrowed(1_000) is None
    assert PAPER.narrowed(1_000) is None
    assert chosen(0.1, 0.75).narrowed(1_000).min_commonality == 0.02


def test_tau_is_at_the_knee_of_its_curve():
    left = [max(100, 5_000 - 100_000 * tau) for tau in TAUS]
    assert choose_tau(Grade.STRONG, left, Overrides(), paper=False)[0] == 0.05
    assert choose_tau(Grade.STRONG, left, Overrides(), paper=True)[0] == 0.15
    assert choose_tau(Grade.STRONG, left, Overrides(tau=0), paper=True)[0] == 0


@pytest.mark.parametrize(
    "mistake",
    [{"max_items": 0}, {"min_confidence": 50}, {"min_count": 0}, {"tau": float("nan")}],
)
def test_an_impossible_threshold_is_refused(mistake):
    with pytest.raises(InputError, match="must be"):
        Overrides(**mistake)
