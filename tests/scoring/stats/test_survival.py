"""The statistics of follow-up, against statsmodels, scipy and scikit-learn."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.stats.proportion import proportion_confint
from statsmodels.stats.rates import confint_poisson

from scoring.stats.auc import auc_interval
from scoring.stats.survival import KaplanMeier, count_p, ratio_interval, weighted_auc

HORIZON = 90


def sample(seed, size=600):
    rng = np.random.default_rng(seed)
    risk = np.sort(rng.beta(1, 4, size).round(2) + 0.01)
    visit, leaves = rng.geometric(risk / 60), np.minimum(rng.integers(1, 200, size), HORIZON)
    return risk, np.minimum(visit, leaves), visit <= leaves


@pytest.mark.parametrize("seed", range(3))
def test_the_rate_and_its_interval_are_kaplan_meiers_and_greenwoods(seed):
    _, days, outcome = sample(seed)
    theirs = SurvfuncRight(days, outcome)
    rate, error = 1 - theirs.surv_prob[-1], theirs.surv_prob_se[-1]
    size = rate * (1 - rate) / error**2
    found = KaplanMeier.of(days, outcome, HORIZON).rate()
    wanted = rate, *proportion_confint(rate * size, size, method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx(wanted)


def test_no_outcomes_have_an_interval_and_nobody_followed_has_no_rate():
    none = KaplanMeier.of(np.full(50, 9), np.zeros(50, bool), 9).rate()
    assert (none.low, none.high) == pytest.approx(proportion_confint(0, 50, method="wilson"))
    assert KaplanMeier.of(np.full(50, 8), np.zeros(50, bool), 9).rate() is None


@pytest.mark.parametrize("seed", range(3))
def test_the_auc_weights_each_case_by_its_chance_of_being_followed(seed):
    risk, days, outcome = sample(seed)
    free = ~outcome & (days == HORIZON)
    leaving = SurvfuncRight(days + 0.5 * ~outcome, ~outcome)
    followed = np.r_[1, leaving.surv_prob][np.searchsorted(leaving.surv_times, days)]
    known = outcome | free
    wanted = roc_auc_score(outcome[known], risk[known], sample_weight=1 / followed[known])
    weights = KaplanMeier.of(days, outcome, HORIZON).case_weights()[days[outcome]]
    assert weighted_auc(risk[outcome], weights, risk[free]).value == pytest.approx(wanted)
    plain = weighted_auc(risk[outcome], np.ones(outcome.sum()), risk[~outcome])
    assert vars(plain) == pytest.approx(vars(auc_interval(outcome, risk)))


@pytest.mark.parametrize("count", [0, 1, 12, 40, 900])
def test_a_count_against_its_expectation(count):
    found = ratio_interval(count, 20)
    assert (found.low, found.high) == pytest.approx(confint_poisson(count, 20, "exact-c"))
    theirs = stats.nbinom(100, 100 / 120)
    wanted = min(1, 2 * theirs.cdf(count), 2 * theirs.sf(count - 1))
    assert count_p(count, 20, spread=0.1) == pytest.approx(wanted, rel=1e-6, abs=0)
