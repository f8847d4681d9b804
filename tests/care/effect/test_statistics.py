"""The draw, the estimator and the forecast, against statsmodels and against simulation."""

from dataclasses import astuple, replace

import numpy as np
import pytest
import statsmodels.api as sm
from statsmodels.sandbox.regression.gmm import IV2SLS
from statsmodels.stats.rates import power_negbin_ratio_2indep

from benchmarks.effect import YEARS, Site, simulate
from care.effect import power
from care.effect.estimates import DrawnPatients, visits_avoided
from care.effect.lots import draw_lots
from care.effect.power import Forecast


@pytest.fixture
def patients():
    rng = np.random.default_rng(0)
    risk, years = rng.uniform(0.1, 0.6, 600), rng.uniform(0.05, 1, 600)
    offered = draw_lots(risk, 1 / 3, rng)
    enrolled = years * (rng.random(600) < np.where(offered, 0.6, 0.1))
    visits = rng.poisson(rng.exponential(2 * risk) * (years - 0.4 * enrolled))
    return DrawnPatients(offered, risk, years, visits.astype(float), enrolled)


def regression(patients, totals):
    design = np.c_[patients.offered, np.ones(600), patients.risk]
    # Weighted by hand, as statsmodels' WLS leaves the weights out of HC3's leverage.
    root = np.sqrt(patients.years)
    return sm.OLS(totals / root, design * root[:, None]).fit(cov_type="HC3", use_t=True)


@pytest.mark.parametrize("share", [1 / 3, 1 / 2, 2 / 3])
def test_each_six_in_order_of_risk_are_split_exactly_and_one_alone_has_the_same_chance(share):
    rng = np.random.default_rng(0)
    risk = rng.random(600)
    offered = draw_lots(risk, share, rng)
    assert set(offered[np.argsort(risk)].reshape(-1, 6).sum(axis=1)) == {6 * share}
    alone = [draw_lots(risk[:1], share, rng)[0] for _ in range(2_000)]
    assert np.mean(alone) == pytest.approx(share, abs=0.04)
    assert len(draw_lots(risk[:0], share, rng)) == 0


def test_the_effect_of_an_offer_agrees_with_statsmodels(patients):
    fit = regression(patients, -100 * patients.visits)
    expected = (fit.params[0], *fit.conf_int()[0])
    assert astuple(visits_avoided(patients).per_offered) == pytest.approx(expected)


def test_the_effect_of_enrolling_is_two_stage_least_squares_and_ends_where_a_test_rejects(patients):
    found, root = visits_avoided(patients).per_enrolled, np.sqrt(patients.years)
    shared = np.c_[root, patients.risk * root]
    exposure, instrument = patients.years_enrolled / root, patients.offered * root
    fit = IV2SLS(-100 * patients.visits / root, np.c_[exposure, shared], np.c_[instrument, shared])
    assert found.value == pytest.approx(fit.fit().params[0])
    for end in (found.low, found.high):
        left_over = -100 * patients.visits - end * patients.years_enrolled
        assert regression(patients, left_over).pvalues[0] == pytest.approx(0.05)


def test_too_little_gives_no_figure_and_the_unfollowed_change_nothing(patients):
    for enrolled in (np.zeros(600), patients.years * (np.arange(600) % 2)):
        assert visits_avoided(replace(patients, years_enrolled=enrolled)).per_enrolled is None
    assert visits_avoided(replace(patients, visits=(np.arange(600) < 19) * 1.0)) is None
    assert visits_avoided(replace(patients, offered=np.arange(600) < 19)) is None
    padded = DrawnPatients(*(np.pad(each, (0, 50)) for each in astuple(patients)))
    assert visits_avoided(padded) == visits_avoided(patients)
    assert visits_avoided(replace(patients, risk=np.full(600, 0.3))).per_enrolled


def test_power_agrees_with_statsmodels_when_everyone_does_as_drawn(monkeypatch):
    ideal = {"TAKEN_WHILE_WAITING": 0, "LOST_A_YEAR": 0, "YEARS_TO_ENROLL": np.zeros(2)}
    for name, value in ideal.items():
        monkeypatch.setattr(power, name, value)
    forecast = Forecast(np.full(2_000, 0.2), places=1_000, share=0.5, uptake=1, newly_flagged=0)
    expected = power_negbin_ratio_2indep(
        0.2, 0.25, 1_000, dispersion=1, value=1, method_var="alt", return_results=False
    )
    assert forecast.power(0.2, 1) == pytest.approx(expected, abs=0.005)


def test_the_forecast_follows_places_and_time():
    forecast = Forecast(np.full(3_000, 0.25), 600, share=0.5, uptake=0.6, newly_flagged=0.5)
    assert (forecast.enrolled_if_offered, forecast.enrolled_if_waiting) == (0.4, 0.05)
    roomy = replace(forecast, places=3_000)
    assert (roomy.enrolled_if_offered, roomy.enrolled_if_waiting) == (0.6, 0.6)
    assert (roomy.smallest_reduction(5), roomy.years_needed(0.3)) == (None, None)
    assert replace(forecast, places=0).power(0.3, 2) == pytest.approx(0.025)
    years = forecast.years_needed(0.4)
    assert forecast.power(0.4, years - 1) < 0.8 <= forecast.power(0.4, years)
    assert forecast.power(forecast.smallest_reduction(3), 3) == pytest.approx(0.8)


def test_simulated_programs_find_their_true_effect_where_the_naive_comparison_does_not():
    rng, site = np.random.default_rng(0), Site()
    programs = [simulate(site, 0.3, rng) for _ in range(100)]
    found, truth, naive = np.mean(
        [(each.found.per_enrolled.value, each.per_enrolled, each.naive) for each in programs], 0
    )
    assert found == pytest.approx(truth, abs=1.5)
    assert naive < truth / 2
    shown = np.mean([each.found.is_beyond_chance for each in programs])
    assert shown == pytest.approx(site.forecast(rng).power(0.3, YEARS), abs=0.15)
