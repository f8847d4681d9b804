"""The evaluation against the same figures worked out the slow way."""

from dataclasses import replace

import numpy as np
import pytest

from rules.explainer import Explainer
from rules.knowledge import resolve, suggested_knowledge
from scoring.evaluation import SUMMARY, evaluate
from scoring.evaluation.coverage import CoverageCounts, coverage
from scoring.stats.shares import Share
from scoring.worklist.ranking import Ranking
from tests.examples import example_findings, example_table


@pytest.fixture(scope="module")
def evaluation():
    return evaluate(example_table(), example_findings())


@pytest.fixture(scope="module")
def ranking():
    fit = example_findings().fit
    return Ranking.of(example_table().take(fit.test), fit.unseen_risk[fit.test])


@pytest.fixture(scope="module")
def explainer():
    """Under the suggested marks, with an intervention for ED visits alone."""
    rule_set = example_findings().rule_set
    resolution = resolve(suggested_knowledge(rule_set.binning), rule_set.binning)
    actions = tuple(("Call",) * (item.feature == "ed_visits") for item in rule_set.binning.items)
    return Explainer(rule_set, replace(resolution, interventions=actions))


def fitting(rule, table):
    return np.all([item.fits(table.values[item.feature]) for item in rule.items], axis=0)


def test_coverage_matches_a_count_rule_by_rule(ranking, explainer):
    table, base = ranking.table, explainer.rule_set.binning.base.rate
    rules = [explainer.rule_set[number] for number in explainer.allowed]
    fits = np.array([fitting(rule, table) for rule in rules])
    explains = fits & [rule.expected_rate >= (base + ranking.risk) / 2 for rule in rules]
    actions = [{item for item in rule.items if item.feature == "ed_visits"} for rule in rules]
    acts = np.array([bool(items) for items in actions])
    flagged, age = np.arange(len(table)) < len(table) // 10, table.values["age"].to_numpy()
    right = flagged & table.outcome

    def reach(rows):
        kinds = (fits, fits[acts], explains, explains[acts])
        return CoverageCounts(rows.sum(), *(kind[:, rows].any(axis=0).sum() for kind in kinds))

    matches = ranking.matches(explainer.rule_set, example_findings().fit.model, slice(None))
    found, _ = coverage(explainer, matches, ranking.flagged, table.outcome, age)

    assert (found.flagged, found.true_positives) == (reach(flagged), reach(right))
    assert (found.adults, found.children) == (reach(right & (age >= 18)), reach(right & (age < 18)))
    assert found.with_outcome == reach(table.outcome)
    assert 0 < found.with_outcome.fitted_by_actionable < found.with_outcome.fitted
    own = fits[:, right & fits.any(axis=0)]
    distinct = [len(set().union(*(actions[at] for at in np.flatnonzero(row)))) for row in own.T]
    assert found.rules.mean == pytest.approx(own.sum(axis=0).mean())
    assert found.rules.sd == pytest.approx(own.sum(axis=0).std(ddof=1))
    assert found.actionable_rules.mean == pytest.approx(own[acts].sum(axis=0).mean())
    assert found.actionable_items.mean == pytest.approx(np.mean(distinct))


def test_claims_pool_the_rules_shown_over_all_test_rows(evaluation, ranking):
    rule_set = example_findings().rule_set
    marks = resolve(suggested_knowledge(rule_set.binning), rule_set.binning)
    explainer = Explainer(rule_set, marks)
    matches = ranking.matches(rule_set, example_findings().fit.tested)
    shown = {rule for row in range(ranking.flagged) for rule in explainer.pick_rules(matches, row)}
    pairs = [
        (rule_set[number].expected_rate, outcome)
        for number in shown
        for outcome in ranking.table.outcome[fitting(rule_set[number], ranking.table)]
    ]

    claim = evaluation.claims.overall

    assert claim.rules == len(shown) == sum(each.rules for each in evaluation.claims.by_grade)
    assert (claim.expected, claim.observed.value) == pytest.approx(np.mean(pairs, axis=0))


def test_the_tables_count_every_training_and_test_row_once(evaluation):
    table = example_table()
    for part, rows, periods in (("training", 2_000, [0, 1]), ("test", 1_000, [2])):
        events = table.outcome[np.isin(table.period, periods)].sum()
        assert getattr(evaluation.data, part).with_outcome == Share(events, rows)
        for each in evaluation.characteristics:
            assert np.sum(getattr(each, part).counts, axis=0).tolist() == [rows - events, events]


def test_training_outcomes_change_no_test_figure(evaluation):
    table, findings = example_table(), example_findings()
    outcome = table.keys["outcome"].mask(findings.fit.training, 1 - table.keys["outcome"])

    other = evaluate(replace(table, keys=table.keys.assign(outcome=outcome)), findings)

    assert other.data.training != evaluation.data.training
    assert (other.model, other.coverage) == (evaluation.model, evaluation.coverage)


def test_the_summary_is_read_back_whole_and_names_no_patient(evaluation):
    stored = SUMMARY.to_json(evaluation)
    assert SUMMARY.from_json(stored) == evaluation
    assert b"Synthetic Patient" not in stored
