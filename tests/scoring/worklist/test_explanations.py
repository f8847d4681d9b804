from rules.explainer import Explainer
from rules.knowledge import Knowledge, resolve, suggested_knowledge
from scoring.worklist.explanations import explain, first_reasons
from tests.examples import example_findings


def explained(rows, knowledge=None):
    findings = example_findings()
    binning = findings.rule_set.binning
    resolution = resolve(knowledge or suggested_knowledge(binning), binning)
    explainer = Explainer(findings.rule_set, resolution)
    return explain(findings.ranking, findings.fit.model, explainer, rows)


def test_a_patient_is_explained_alike_alone_and_among_others_in_any_order():
    rows = [100, 0, 999, 99]
    together = list(explained(rows))
    assert [(each.rank, each.flagged) for each in together] == [
        (101, False), (1, True), (1_000, False), (100, True),
    ]  # fmt: skip
    assert together == [each for row in rows for each in explained([row])]
    assert list(explained([])) == []


def test_with_no_allowed_rule_there_is_no_reason():
    none = explained([0], Knowledge())
    [explanation] = none
    assert (explanation.reasons, explanation.explained) == ([], False)
    assert len(none.other_rules(0)) == 0
    assert first_reasons(none.ranking, none.model, none.explainer, [0]) == ["No rule fits."]


def test_first_reasons_alone_are_those_of_whole_explanations():
    whole = explained(range(100))
    assert max(map(len, whole.rules)) > 1
    assert first_reasons(whole.ranking, whole.model, whole.explainer, range(100)) == [
        whole.explainer.headline(rules[0], whole.matches, nth) if rules else ""
        for nth, rules in enumerate(whole.rules)
    ]
