import pytest

from cohorts.features import Wording
from rules.items import Counts, Item
from rules.knowledge import Intervention, Knowledge, Mark, resolve, suggested_knowledge
from rules.knowledge.editing import with_accepted, with_attached, with_decision, with_imported
from rules.knowledge.starter import starters
from tests.rules.knowledge.binnings import at_least, binning_of, decisions, fewer_than, marked

RANGES = (fewer_than(2), at_least(2), at_least(5), at_least(9))
COUNTS = [Counts(400, 8_000), Counts(600, 2_000), Counts(11, 100), Counts(1, 12)]
BINNING = binning_of(*RANGES, counts=COUNTS)


def test_suggestions_allow_above_the_base_rate_and_disallow_clearly_below():
    assert decisions(suggested_knowledge(BINNING), *RANGES) == [False, True, True, None]


def test_nothing_is_suggested_on_a_protected_feature_and_accepting_keeps_it_out():
    protected = binning_of(*RANGES, counts=COUNTS, protected=True)
    assert decisions(suggested_knowledge(protected), *RANGES) == [None] * 4
    assert decisions(with_accepted(Knowledge(), protected, "visits"), *RANGES) == [False] * 4


def test_one_decision_decides_no_other_range():
    knowledge = with_decision(Knowledge(), BINNING, 1, True)
    assert decisions(knowledge, *RANGES) == [None, True, None, None]


def test_accepting_leaves_decisions_alone():
    knowledge = with_accepted(with_decision(Knowledge(), BINNING, 1, False), BINNING, "visits")
    assert decisions(knowledge, *RANGES) == [False, False, True, False]


def test_attaching_decides_nothing_and_adds_a_name_once():
    knowledge = with_attached(Knowledge(), BINNING, "visits", Intervention("Call"))
    knowledge = with_attached(knowledge, BINNING, "visits", Intervention("CALL"))
    assert decisions(knowledge, *RANGES) == [None] * 4
    assert resolve(knowledge, BINNING).interventions == ((), ("Call",), ("Call",), ())
    assert knowledge.interventions == (Intervention("Call"),)


def test_an_import_replaces_the_features_that_it_marks_and_keeps_the_rest():
    old, described = Item("age", above=64), Intervention("Call", "Within a week.")
    draft = marked({at_least(3): True, old: True}) | Knowledge(interventions=(described,))
    imported = Knowledge((Mark(at_least(2), False),), (Intervention("Call"),))
    merged = with_imported(draft, imported)
    assert decisions(merged, at_least(3), old) == [False, True]
    assert merged.interventions == (described,)


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (Item("ed_visits", above=1), ["Book a follow-up visit and update the asthma action plan"]),
        (Item("ed_visits", up_to=1), []),
        (Item("days_since_ed_visit", above=90), []),
        (Item("oxygen_saturation", up_to=92), ["Reassess breathing and lung function"]),
        (Item("smoker", values=("1",)), ["Offer help to stop smoking"]),
        (Item("smoking_status", values=("Never",)), []),
        (Item("insurance", values=("Private",)), []),
    ],
)
def test_a_starter_is_offered_only_on_the_side_where_it_helps(item, expected):
    assert [each.name for each in starters() if each.implies(item, Wording())] == expected
