"""The rule browser, blocks and feedback."""

import pytest

from curation import browsing
from curation.actions import give_feedback
from curation.models import Feedback


def features_in(bench, rule):
    return {item.feature for item in bench.rule_set[rule].items}


def test_a_search_finds_what_reading_every_rule_would(desk, reviewed):
    bench = desk.bench
    every = range(len(bench.rule_set))
    both = {rule for rule in every if {"ed_visits", "smoker"} <= features_in(bench, rule)}
    assert both
    assert set(browsing.find(bench, "ED VISIT, smoker")) == both
    assert set(browsing.find(bench, "smoker ed_visits")) == both
    assert set(browsing.find(bench, "smok", feature="ed_visits")) == both
    assert not browsing.find(bench, "smoker, zebra")
    assert not browsing.find(bench, "77 or more ED visits")
    number = desk.last_item("ed_visits")
    assert browsing.find(bench, bench.explainer.texts[number]) == bench.rule_set.with_item[number]


def test_statuses_and_grades_part_the_rules(desk, reviewed):
    desk.send(f"rules/{desk.bench.explainer.allowed.min()}/", reason="No.")
    bench = desk.bench
    by_status = [browsing.find(bench, status=s) for s in list(browsing.STATUSES)[2:]]
    by_grade = [browsing.find(bench, grade=grade) for grade in ("strong", "supporting")]
    for parts in (by_status, by_grade):
        assert sorted(rule for part in parts for rule in part) == list(range(len(bench.rule_set)))


@pytest.mark.parametrize(
    ("order", "key"),
    [
        ("", lambda rule: -rule.expected_rate),
        ("matched", lambda rule: -rule.counts.matched),
        ("confidence", lambda rule: -rule.counts.rate),
        ("length", lambda rule: len(rule.items)),
    ],
)
def test_orders(desk, order, key):
    rule_set = desk.bench.rule_set
    some = rule_set.with_feature["smoker"]
    expected = sorted(some, key=lambda rule: key(rule_set[rule]))
    assert browsing.in_order(rule_set, some, order).tolist() == expected
    first = desk.bench.explainer.sentence(expected[0])
    assert f"Status {first}" in desk.read("rules/", feature="smoker", order=order)


def test_more_general_rules_are_those_on_a_subset(desk):
    rule_set = desk.bench.rule_set
    items = [set(rule_set.items_in(rule)) for rule in range(len(rule_set))]
    longest = items.index(max(items, key=len))
    subsets = [rule for rule, own in enumerate(items) if own < items[longest]]
    assert browsing.more_general(rule_set, longest) == subsets
    assert desk.bench.explainer.sentence(subsets[0]) in desk.read(f"rules/{longest}/")


def test_a_block_needs_a_reason_and_can_be_lifted(desk, reviewed):
    before = desk.bench.explainer.allowed
    path = f"rules/{before.min()}/"
    assert "required" in desk.send(path, reason=" ")
    assert "Blocked Counts one thing twice." in desk.send(path, reason="Counts one thing twice.")
    assert set(before - desk.bench.explainer.allowed) == {before.min()}
    [block] = desk.client.get("/asthma/workbench/rules/blocked/").context["blocks"]
    assert "No rule is blocked" in desk.send("rules/blocked/", unblock=block.key)
    assert desk.bench.explainer.allowed == before


def test_feedback_is_counted_by_reason_and_closed_only_as_far_as_it_was_read(
    desk, release, manager, colleague
):
    rule = release.explainer().allowed.min()
    about = {"release": release, "items": release.explainer().rule_set[rule].items}
    for verdict in ("unhelpful", "wrong"):
        give_feedback(**about, verdict=verdict, by=manager)
    assert f"{release.explainer().sentence(rule)} Wrong: 1 manager" in desk.read("feedback/")
    close = desk.open("feedback/")
    late = give_feedback(**about, verdict="unhelpful", by=colleague)
    close()
    assert list(Feedback.objects.open(release.program)) == [late]
