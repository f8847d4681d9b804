import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cohorts.features import Wording
from scoring.evaluation.coverage import Distribution
from scoring.evaluation.groupings import BLANK, by_value
from scoring.evaluation.performance import Discrimination, risk_bands
from scoring.stats.auc import auc_interval
from scoring.stats.shares import Share
from scoring.stats.significance import chi_square_p, trend_p

quick = settings(max_examples=40, derandomize=True, deadline=None)
tables = st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=2, max_size=5)


@quick
@given(tables)
def test_chi_square_agrees_with_scipy(counts):
    assert chi_square_p(np.array(counts)) == pytest.approx(stats.chi2_contingency(counts).pvalue)


@quick
@given(tables)
def test_the_trend_statistic_is_rows_times_squared_correlation(counts):
    cells = [(group, outcome) for group in range(len(counts)) for outcome in (0, 1)]
    rows = np.repeat(cells, np.ravel(counts), axis=0)
    statistic = len(rows) * np.corrcoef(rows.T)[0, 1] ** 2
    assert trend_p(np.array(counts)) == pytest.approx(stats.chi2.sf(statistic, 1), abs=1e-6)


@pytest.mark.parametrize("counts", [[(12, 0), (30, 0)], [(12, 3), (0, 0)], [(0, 0)]])
def test_no_events_or_one_group_cannot_be_tested(counts):
    assert chi_square_p(np.array(counts)) is None
    assert trend_p(np.array(counts)) is None


@pytest.mark.parametrize(("count", "of"), [(436, 812), (0, 12), (5, 5)])
def test_intervals_agree_with_scipy(count, of):
    interval = Share(count, of).interval
    expected = stats.binomtest(count, of).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(expected, abs=1e-6)


def test_tied_scores_make_a_straight_roc_curve():
    outcome = np.repeat([True, False, True, False], [6, 2, 4, 8])
    roc = dict(Discrimination.of(outcome, np.repeat([1.0, 0.0], [8, 12])).roc)
    assert (roc[0], roc[0.1], roc[0.2], roc[0.6], roc[1]) == (0, 0.3, 0.6, 0.8, 1)


def test_risk_bands_hold_each_row_once():
    outcome = np.arange(1_003) % 7 == 0
    bands = risk_bands(outcome, np.linspace(1, 0, len(outcome)))
    assert sum(band.observed.of for band in bands) == len(outcome)
    assert sum(band.observed.count for band in bands) == outcome.sum()


@quick
@given(st.lists(st.integers(0, 30) | st.integers(0, 10_000), min_size=1, max_size=20))
def test_each_count_is_in_the_bar_that_names_it(counts):
    bars = Distribution.of(np.array(counts), np.array(counts) > 0).bars
    assert sum(bar.rows for bar in bars) == len(counts)
    assert all(bar.rows == sum(bar.least <= n <= bar.most for n in counts) for bar in bars)


def grouped(values):
    grouping = by_value(pd.Series(values), np.ones(len(values), bool), Wording())
    return [None if at == BLANK else grouping.names[at] for at in grouping.group]


def test_a_count_that_is_mostly_zero_is_grouped_as_none_or_any():
    assert grouped([0, 0, 0, 0, 3, np.nan]) == ["0", "0", "0", "0", "at least 1", None]


def test_rare_categories_are_pooled():
    assert grouped([*"aabbccddeeffgghhiijj", "k", "l", ""])[-4:] == [
        "j",
        "all others",
        "all others",
        None,
    ]


def test_repeating_each_patients_row_does_not_narrow_the_aucs_interval():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(400), 5)
    outcome = rng.random(400) < 0.3
    risk = rng.normal(size=400) + outcome
    once = auc_interval(outcome, risk)
    repeated = Discrimination.of(outcome[patient], risk[patient], patient).auc
    assert vars(repeated) == pytest.approx(vars(once), abs=0.001)
