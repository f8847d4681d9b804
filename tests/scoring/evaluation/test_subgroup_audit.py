from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import mannwhitneyu

from cohorts.tables import from_frame
from rules.explainer import Explainer
from rules.knowledge import resolve, suggested_knowledge
from scoring.evaluation import evaluate
from scoring.report import render
from scoring.report.card import Card
from scoring.worklist.ranking import Ranking
from tests.examples import COLUMNS, example_findings, example_frame, example_table


def audited(table):
    evaluation = evaluate(table, example_findings())
    return evaluation, {each.name: each for each in evaluation.audit.subgroups}


def test_each_measure_agrees_with_a_plain_count():
    table, findings = example_table(), example_findings()
    fit, binning = findings.fit, findings.rule_set.binning
    test = Ranking.of(table.take(fit.test), fit.unseen_risk[fit.test])
    explainer = Explainer(findings.rule_set, resolve(suggested_knowledge(binning), binning))
    explained = explainer.coverage(test.matches(findings.rule_set, findings.fit.model)).explained
    rows = test.table.values.assign(outcome=test.table.outcome, risk=test.risk)
    own = rows[rows["insurance"] == "Public"]
    flagged = own[own.index < len(rows) // 10]

    measured = audited(table)[1]["Insurance: Public"].test

    assert (measured.rows, measured.events) == (len(own), own["outcome"].sum())
    others, events = (risks for _, risks in own.groupby("outcome")["risk"])
    pairs = len(events) * len(others)
    assert measured.auc.value == pytest.approx(mannwhitneyu(events, others).statistic / pairs)
    assert measured.sensitivity.rate == flagged["outcome"].sum() / own["outcome"].sum()
    assert measured.ppv.rate == flagged["outcome"].mean()
    assert measured.flagged.rate == len(flagged) / len(own)
    assert measured.explained.rate == np.mean([row in explained for row in flagged.index])
    assert measured.calibration.value == pytest.approx(own["outcome"].sum() / own["risk"].sum())


def test_each_column_divides_all_the_rows():
    evaluation, subgroups = audited(example_table())
    for column in ("Race", "Insurance", "Age"):
        sizes = [each.test.rows for name, each in subgroups.items() if name.startswith(column)]
        assert sum(sizes) == evaluation.audit.everyone.rows == 1_000


def test_twelve_patients_and_no_events_are_not_estimable_and_never_proposed():
    frame = example_frame()
    healthy = frame[frame["hospital_visit"] == 0].groupby("year").head(12).index
    frame.loc[healthy, "clinic"] = "Tiny"
    evaluation, subgroups = audited(from_frame(frame, replace(COLUMNS, subgroup=("clinic",))))

    tiny = subgroups["Clinic: Tiny"]

    assert list(vars(tiny.test).values()) == [12, 0, *[None] * 6]
    assert not tiny.proposed
    assert "not estimable" in render(evaluation)
    assert (
        "how well it serves: Clinic: Tiny" in Card(evaluation, example_table().layout).as_document()
    )


def test_a_number_column_is_divided_at_its_quartiles():
    table = from_frame(example_frame(), replace(COLUMNS, subgroup=("bmi", "smoker"), age=None))
    sizes = [each.validation.rows for each in audited(table)[1].values()]
    assert sizes == pytest.approx([500, 500, 500, 500, 1_600, 400], rel=0.1)
