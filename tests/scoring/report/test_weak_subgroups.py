from dataclasses import replace

import pytest

from scoring.evaluation.subgroup_audit import Audit, AuditedSubgroup, Measures
from scoring.report.weak_subgroups import weaknesses
from scoring.stats.auc import Estimate
from scoring.stats.shares import Share
from scoring.subgroups.standings import Standing

EVERYONE = Measures(
    rows=9_000,
    events=400,
    auc=Estimate(0.85, 0.83, 0.87),
    sensitivity=Share(220, 400),
    ppv=None,
    calibration=Estimate(1.0, 0.9, 1.1),
    flagged=None,
    explained=None,
)


def said(everyone=EVERYONE, weak_before=False, **own):
    before = Standing(None, 900, 40, Estimate(0.7, 0.65, 0.75), weak_before)
    old = AuditedSubgroup("Age: 65 or more", before, weak_before, replace(everyone, **own))
    return " ".join(weaknesses(Audit(everyone, (old,))))


@pytest.mark.parametrize(
    ("own", "words"),
    [
        ({"auc": Estimate(0.68, 0.58, 0.78)}, "clearly worse: an AUC of 0.68, against 0.85"),
        ({"auc": Estimate(0.68, 0.5, 0.86), "events": 12}, "With 12 outcomes, chance could give"),
        ({"auc": None, "weak_before": True}, "than their peers, with an AUC of 0.70"),
        ({"sensitivity": Share(8, 40)}, "find 20% of their outcomes, against 55%"),
        ({"calibration": Estimate(1.6, 1.2, 2.1)}, "too low: they had 1.60 times"),
        ({"calibration": Estimate(0.5, 0.3, 0.8)}, "too high: they had 0.50 times"),
    ],
)
def test_a_weakness_is_named_with_its_figures(own, words):
    assert said(**own).startswith("Age: 65 or more. ")
    assert words in said(**own)


def test_small_gaps_and_faults_that_everyone_shares_are_no_weakness():
    assert not said(auc=Estimate(0.82, 0.81, 0.83), sensitivity=Share(5, 12))
    assert not said(replace(EVERYONE, calibration=Estimate(1.6, 1.5, 1.7)))
