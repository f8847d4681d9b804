import numpy as np
import pandas as pd
import pytest

from cohorts.features import Feature, Kind
from rules.explainer import Explainer
from rules.items import Binning, Counts, Item
from rules.knowledge import Block, Knowledge, Mark, resolve, suggested_knowledge
from rules.matching import Matches
from rules.rule_set import RuleSet
from tests.examples import example_findings

TRAITS = "abcdefg"
ITEMS = {name: Item(name, values=("1",)) for name in TRAITS}
BINNING = Binning(
    features=tuple(Feature(name, Kind.NUMBER) for name in TRAITS),
    items=tuple(ITEMS.values()),
    counts=(Counts(20, 100),) * len(TRAITS),
    base=Counts(100, 1_000),
    scales={},
    unbinned={},
)


def shown(rates, *, risk=0.2, has=TRAITS, actionable="", disallowed="", blocked=""):
    """The reasons of one patient. Each letter is an item, and the base rate is 10%."""
    members = [[*map(TRAITS.index, rule), -1, -1][:3] for rule in rates]
    yes, counts = np.ones(len(rates), bool), np.full(len(rates), 50)
    rule_set = RuleSet(
        BINNING, np.array(members), yes, yes, np.array([*rates.values()]), counts, counts
    ).best_first()
    knowledge = Knowledge(
        marks=tuple(
            Mark(item, name not in disallowed, ("Call",) * (name in actionable))
            for name, item in ITEMS.items()
        ),
        blocked=(Block(tuple(map(ITEMS.get, blocked)), "Misleading"),) * bool(blocked),
    )
    values = pd.DataFrame({name: [float(name in has)] for name in TRAITS})
    matches = Matches(rule_set, values, np.array([risk]))
    explainer = Explainer(rule_set, resolve(knowledge, BINNING))
    reasons = [explainer.reason(rule, matches, 0) for rule in explainer.pick_rules(matches, 0)]
    return ["".join(each.item.feature for each in reason.items) for reason in reasons]


def test_the_three_best_rules_that_fit_are_shown():
    assert shown({"a": 0.6, "b": 0.5, "c": 0.4, "d": 0.3, "e": 0.2}, has="acde") == ["a", "c", "d"]


def test_an_actionable_rule_comes_before_a_higher_rate():
    assert shown({"a": 0.6, "b": 0.3}, actionable="b") == ["b", "a"]


def test_new_features_come_before_a_higher_rate():
    assert shown({"ab": 0.6, "ac": 0.55, "d": 0.3}) == ["ab", "d", "ac"]


def test_the_first_reason_explains_the_patient_even_if_it_has_no_action():
    rates = {"a": 0.45, "b": 0.3, "c": 0.3, "d": 0.3}
    assert shown(rates, risk=0.7, actionable="bcd")[0] == "a"


def test_a_rule_that_only_repeats_a_shown_one_is_not_shown():
    assert shown({"ab": 0.6, "a": 0.4, "c": 0.3, "cd": 0.25}) == ["ab", "c"]


def test_disallowed_items_and_blocked_rules_are_never_shown():
    assert shown({"ab": 0.6, "cd": 0.5, "c": 0.4}, disallowed="a", blocked="cd") == ["c"]


@pytest.fixture(scope="module")
def findings():
    return example_findings()


def test_bitmap_matching_equals_checking_each_rule(findings):
    rule_set, values = findings.rule_set, findings.ranking.table.values.iloc[::20]
    matches = Matches(rule_set, values, findings.ranking.risk[::20])
    fits = {item: item.fits(values[item.feature]) for item in rule_set.binning.items}
    rules = [rule_set[number] for number in range(len(rule_set))]
    for row, risk in enumerate(matches.risk):
        fitting = [n for n, rule in enumerate(rules) if all(fits[i][row] for i in rule.items)]
        enough = (rule_set.binning.base.rate + risk) / 2
        assert list(matches.fitting(row)) == fitting
        assert list(matches.explaining[row]) == [
            number for number in fitting if rules[number].expected_rate >= enough
        ]


def test_a_protected_feature_stays_out_of_reasons_under_the_suggested_marks(findings):
    rule_set, binning = findings.rule_set, findings.rule_set.binning
    explainer = Explainer(rule_set, resolve(suggested_knowledge(binning), binning))
    assert rule_set.with_feature["race"]
    assert not rule_set.with_feature["race"] & explainer.allowed


def test_a_rule_set_comes_back_from_its_file_whole(findings):
    rule_set = findings.rule_set
    again = RuleSet.from_bytes(rule_set.to_bytes())
    assert again.binning == rule_set.binning
    assert [again[n] for n in range(len(again))] == [rule_set[n] for n in range(len(rule_set))]
