import numpy as np
import pandas as pd
import pytest

from cohorts.features import Feature, Kind
from rules.explainer import Explainer
from rules.items import Binning, Counts, Item
from rules.knowledge import Block, Knowledge, Mark, resolve, suggested_knowledge
from rules.matching import Drivers, Matches
from rules.rule_set import RuleSet
from scoring.analysis.stages import analyze
from scoring.settings.analysis import ModelSettings, Settings
from tests.examples import example_findings, example_table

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


def rule_set_of(rates):
    members = [[*map(TRAITS.index, rule), -1, -1][:3] for rule in rates]
    yes, counts = np.ones(len(rates), bool), np.full(len(rates), 50)
    return RuleSet(
        BINNING, np.array(members), yes, np.array([*rates.values()]), counts, counts
    ).best_first()


def shown(rates, *, risk=0.3, has=TRAITS, actionable="", disallowed="", blocked="", same="", **own):
    """The reasons of one patient. Each letter is an item, and the base rate is 10%.

    Unless given, weights fall from 1.0 for `a` to 0.4 for `g`. The letters of `same` are one fact.
    """
    rule_set = rule_set_of(rates)
    knowledge = Knowledge(
        marks=tuple(
            Mark(item, name not in disallowed, ("Call",) * (name in actionable))
            for name, item in ITEMS.items()
        ),
        blocked=(Block(tuple(map(ITEMS.get, blocked)), "Misleading"),) * bool(blocked),
    )
    values = pd.DataFrame({name: [float(name in has)] for name in TRAITS})
    weights = {name: own.get(name, 1 - place / 10) for place, name in enumerate(TRAITS)}
    facts = {a: {b: a == b or {a, b} <= set(same) for b in TRAITS} for a in TRAITS}
    drivers = Drivers(pd.DataFrame([weights]), pd.DataFrame(facts))
    matches = Matches(rule_set, values, np.array([risk]), lambda: drivers)
    explainer = Explainer(rule_set, resolve(knowledge, BINNING))
    reasons = [explainer.reason(rule, matches, 0) for rule in explainer.pick_rules(matches, 0)]
    return ["".join(each.item.feature for each in reason.items) for reason in reasons]


def test_the_three_heaviest_drivers_that_fit_are_shown_whatever_their_rates():
    assert shown({"a": 0.2, "b": 0.5, "c": 0.3, "d": 0.4, "e": 0.6}, has="acde") == ["a", "c", "d"]


def test_the_first_reason_holds_the_main_driver_even_if_another_rule_is_worth_more():
    assert shown({"bc": 0.4, "a": 0.3}) == ["a", "bc"]


def test_a_condition_that_adds_nothing_or_lowers_the_risk_is_left_out():
    assert shown({"a": 0.25, "ab": 0.5, "ac": 0.5, "b": 0.3}, b=0.05, c=-0.2) == ["a"]


def test_where_an_idle_condition_is_needed_to_explain_it_is_not_one_that_lowers_the_risk():
    assert shown({"a": 0.15, "ab": 0.5, "ac": 0.3}, b=0.0, c=-0.02) == ["ab"]


def test_a_fact_is_said_once_and_by_its_heaviest_feature():
    assert shown({"ab": 0.4, "a": 0.3, "b": 0.3, "c": 0.3, "d": 0.3}, same="abc") == ["a", "d"]


def test_an_intervention_decides_only_between_rules_of_nearly_equal_worth():
    rates = {"ab": 0.3, "ac": 0.4}
    assert shown(rates, b=0.9, c=0.88) == ["ab"]
    assert shown(rates, b=0.9, c=0.88, actionable="c") == ["ac"]
    assert shown(rates, b=0.9, c=0.7, actionable="c") == ["ab"]


def test_if_no_rule_with_the_main_driver_explains_the_patient_the_second_reason_does():
    assert shown({"a": 0.2, "b": 0.3, "g": 0.5}, risk=0.7) == ["a", "g", "b"]


def test_only_large_drivers_make_room_for_more_than_five_conditions():
    rates = {"abc": 0.4, "de": 0.3, "fg": 0.3}
    assert shown(rates, f=0.4, g=0.4) == ["abc", "de"]
    assert shown(rates, f=0.55, g=0.55) == ["abc", "de", "fg"]


def test_a_further_reason_needs_a_rate_well_above_the_base_rate():
    assert shown({"a": 0.3, "b": 0.12, "c": 0.2}) == ["a", "c"]


def test_a_rate_over_twice_the_risk_is_shown_only_for_want_of_another_that_explains():
    assert shown({"a": 0.7, "b": 0.3}) == ["b"]
    assert shown({"a": 0.7, "b": 0.8}) == ["a"]
    assert shown({"a": 0.15, "b": 0.8, "c": 0.16}) == ["a", "b"]


def test_disallowed_items_and_blocked_rules_are_never_shown():
    assert shown({"ab": 0.6, "cd": 0.5, "c": 0.4}, disallowed="a", blocked="cd") == ["c"]


@pytest.fixture(scope="module")
def findings():
    return example_findings()


def test_bitmap_matching_equals_checking_each_rule(findings):
    rule_set, values = findings.rule_set, findings.ranking.table.values.iloc[::20]
    matches = findings.ranking.matches(rule_set, findings.fit.model, slice(None, None, 20))
    fits = {item: item.fits(values[item.feature]) for item in rule_set.binning.items}
    rules = [rule_set[number] for number in range(len(rule_set))]
    for row, risk in enumerate(matches.risk):
        fitting = [n for n, rule in enumerate(rules) if all(fits[i][row] for i in rule.items)]
        enough = (rule_set.binning.base.rate + risk) / 2
        assert list(matches.fitting(row)) == fitting
        assert list(matches.explaining[row]) == [
            number for number in fitting if rules[number].expected_rate >= enough
        ]


def test_a_protected_feature_stays_out_of_reasons_under_the_suggested_marks():
    model = ModelSettings(let_in=("race",), let_in_reason="To compare.")
    rule_set = analyze(example_table(), Settings(model=model)).rule_set
    binning = rule_set.binning
    explainer = Explainer(rule_set, resolve(suggested_knowledge(binning), binning))
    assert rule_set.with_feature["race"]
    assert not rule_set.with_feature["race"] & explainer.allowed


def test_a_rule_set_comes_back_from_its_file_whole(findings):
    rule_set = findings.rule_set
    again = RuleSet.from_bytes(rule_set.to_bytes())
    assert again.binning == rule_set.binning
    assert [again[n] for n in range(len(again))] == [rule_set[n] for n in range(len(rule_set))]
