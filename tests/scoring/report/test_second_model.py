from dataclasses import replace

from scoring.evaluation import evaluate
from scoring.report.sections.subgroups import section
from scoring.settings.subgroup import Subgroup
from scoring.stats.auc import Estimate
from scoring.subgroups.ratios import Ratios
from scoring.subgroups.second_model import Change, Changes, SecondModelFacts, Target, Trial
from tests.examples import example_findings, example_table


def test_a_second_model_is_shown_before_and_after_with_its_trials():
    gained = Change(1_200, 60, 0.7, 0.75, Estimate(0.05, -0.01, 0.11))
    same = Change(800, 40, 0.8, 0.8, Estimate(0, 0, 0))
    changes = Changes(targets=gained, rest=same, everyone=Change(9, 1))
    trials = (Trial("Local", Ratios((2,), (2,)), 0.71), Trial("Local", Ratios((8,), (4,)), 0.75))
    children = Target(Subgroup.parse("age<18"), "Children", 1_200)
    second = SecondModelFacts("No help.", (children,), False, trials, trials[1], changes, changes)
    evaluation = replace(evaluate(example_table(), example_findings()), second_model=second)

    *_, compared, searched = section(evaluation).blocks

    assert compared.sentence.endswith("Children. No help. “After” is what it would have given.")
    assert compared.table.rows[1:4] == [
        ("The target subgroups", "1,200", "60", "0.700", "0.750", "+0.050\n−0.010 to +0.110"),
        ("The rest", "800", "40", "0.800", "0.800", "none"),
        ("Everyone", "9", "1", *["not estimable"] * 3),
    ]
    assert searched.table.rows == [
        ("Local", "2", "2", "0.710"),
        ("Local (best)", "8", "4", "0.750"),
    ]
