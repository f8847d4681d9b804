"""Two models are compared only on rows that neither has learned from."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from cohorts.tables import from_frame
from scoring.analysis.fit import Fit
from scoring.monitoring.head_to_head import head_to_head
from scoring.report.head_to_head import comparison
from scoring.risk.split import split_rows
from scoring.settings.analysis import ModelSettings
from scoring.stats.auc import Estimate
from tests.examples import COLUMNS, example_frame, example_table


class ByEdVisits:
    def risk(self, table):
        return 0.05 + table.values["ed_visits"].to_numpy() / 100


def fit_of(table, column):
    """Its held-out risks follow one column, and its finished model the ED visits."""
    fold, risk = split_rows(table, ModelSettings()).fold, table.values[column].to_numpy() / 100
    return Fit(ByEdVisits(), None, fold, fold, risk, risk, risk)


def moved(years, columns=COLUMNS, rows=4_000):
    frame = example_frame(rows, seed=1)
    return from_frame(frame.assign(year=frame["year"] + years), columns)


def compared(live, new, live_column="bmi", new_column="steroid_courses"):
    found = head_to_head(fit_of(live, live_column), live, fit_of(new, new_column), new)
    return found, str(comparison(found, "Old", "New"))


def auc(table, period, column):
    rows = table.take(table.period == period)
    return pytest.approx(roc_auc_score(rows.outcome, rows.values[column]))


def test_a_newer_year_is_scored_by_the_live_model_as_it_is():
    new = moved(1)
    found, words = compared(example_table(), new, new_column="bmi")
    assert (found.rows, found.live.auc.value) == (1_000, auc(new, 2, "ed_visits"))
    assert found.new.auc.value == auc(new, 2, "bmi")
    assert "New ranks patients worse than Old." in words
    assert "New ranks the subgroup “Race: White” worse" in words


@pytest.mark.parametrize("copy", [False, True])
def test_rows_that_tested_both_are_scored_by_trees_that_never_saw_them(copy):
    table = example_table()
    found, words = compared(table, replace(table) if copy else table)
    assert found.live.auc.value == auc(table, 2, "bmi")
    assert "New ranks patients better than Old." in words
    assert "within chance" in compared(table, table, "bmi", "bmi")[1]


def test_one_subgroup_among_many_is_not_called_worse_for_what_chance_would_give():
    found, _ = compared(example_table(), example_table(), "bmi", "bmi")
    barely, clearly = Estimate(-0.025, -0.049, -0.001), Estimate(-0.05, -0.074, -0.026)
    gains = (*found.gains, ("Barely", barely), ("Clearly", clearly))
    words = str(comparison(replace(found, gains=gains), "Old", "New"))
    assert ("“Barely” worse" in words, "“Clearly” worse" in words) == (False, True)


def test_rows_that_trained_the_live_model_are_left_out():
    found, words = compared(moved(1), example_table())
    assert (found.rows, found.live) == (0, None)
    assert "cannot be compared. Old has learned" in words
    undated = moved(0, replace(COLUMNS, period=None))
    assert compared(undated, example_table())[0].rows == 0
    assert "Neither has seen 25 rows" in compared(example_table(), moved(1, rows=100))[1]


def test_a_table_that_the_live_model_cannot_score_gives_no_rows():
    table = example_table()
    layout = replace(table.layout, columns=replace(COLUMNS, risk="score"))
    live = replace(table, layout=layout, keys=table.keys.assign(given_risk=np.zeros(len(table))))
    assert compared(live, moved(1))[0].rows == 0
