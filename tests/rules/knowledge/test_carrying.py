import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules.items import Item
from rules.knowledge import Block, Intervention, Knowledge, Mark, resolve
from rules.knowledge.editing import with_attached, with_decision, with_detached
from tests.rules.knowledge.binnings import at_least, binning_of, decisions, fewer_than, marked

REVIEWED = marked({fewer_than(3): False, at_least(3): True, at_least(6): True})
CALL = Intervention("Call")


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (at_least(3), True),
        (Item("visits", above=2.5), True),
        (at_least(4), True),
        (at_least(2), None),
        (fewer_than(2), False),
        (fewer_than(4), False),
        (fewer_than(9), None),
        (Item("age", above=64), None),
    ],
)
def test_a_range_that_moved(item, expected):
    assert decisions(REVIEWED, item) == [expected]


def test_a_disallowed_part_of_an_allowed_range_stays_out():
    knowledge = marked({at_least(2): True, at_least(8): False})
    assert decisions(knowledge, at_least(3), at_least(9)) == [None, False]


def test_an_allowed_part_of_a_disallowed_range_stays_in():
    knowledge = marked({at_least(2): False, at_least(5): True})
    assert decisions(knowledge, at_least(4), at_least(6)) == [None, True]


def test_a_category_keeps_its_mark_in_another_letter_case_and_a_new_one_has_none():
    knowledge = marked({Item("payer", values=("Self-paid",)): True})
    now = [Item("payer", values=(name,)) for name in ("SELF-PAID", "Charity")]
    assert decisions(knowledge, *now) == [True, None]


def test_interventions_and_implications_follow_even_a_range_that_is_asked_about():
    knowledge = REVIEWED.with_marks([Mark(at_least(3), True, ("Call",), "Poor control.")])
    [mark] = resolve(knowledge, binning_of(at_least(2))).marks
    assert mark == Mark(at_least(2), None, ("Call",), "Poor control.", carried_from=at_least(3))


def test_a_block_follows_its_rule():
    smoker = Item("smoker", values=("yes",))
    knowledge = Knowledge(blocked=(Block((at_least(3), smoker), "Implausible."),))
    binning = binning_of(fewer_than(4), at_least(4), at_least(9), smoker)
    assert (at_least(4), smoker) in resolve(knowledge, binning).blocked
    assert (at_least(9), smoker) not in resolve(knowledge, binning).blocked


def test_a_change_of_mind_holds_when_the_old_cut_comes_back():
    changed = with_decision(REVIEWED, binning_of(fewer_than(4), at_least(4)), 1, False)
    assert True not in decisions(changed, at_least(3), at_least(6))


def test_a_detached_intervention_stays_off_when_the_old_cut_comes_back():
    first, second = binning_of(at_least(3)), binning_of(at_least(4))
    attached = with_attached(marked({at_least(3): True}), first, "visits", CALL)
    assert resolve(attached, second).interventions == (("Call",),)
    assert resolve(with_detached(attached, second, "visits", "call"), first).interventions == ((),)


cuts = st.integers(1, 12)
items = st.one_of(
    cuts.map(at_least),
    cuts.map(fewer_than),
    st.tuples(cuts, st.integers(1, 4)).map(lambda at: Item("visits", at[0] - 1, sum(at) - 1)),
)
edits = st.lists(st.tuples(st.integers(0, 3), st.sampled_from([True, False, "attach"])), max_size=4)
analyses = st.lists(st.tuples(st.lists(items, min_size=1, max_size=4, unique=True), edits))


def values_in(item):
    least = 0 if item.above is None else item.above + 1
    return set(range(least, 20 if item.up_to is None else item.up_to + 1))


@given(analyses)
@settings(max_examples=250, deadline=None, derandomize=True)
def test_over_any_run_of_analyses_only_a_clinician_allows_anything(analyses):
    """An allowed range has only values that one allowed, and is not one that they disallowed."""
    knowledge, last_word, ever_allowed = Knowledge(), {}, set()
    for ranges, edits in analyses:
        binning = binning_of(*ranges)
        for item, allowed in zip(ranges, resolve(knowledge, binning).allowed, strict=True):
            assert not allowed or (values_in(item) <= ever_allowed and last_word.get(item, True))
        for number, edit in edits:
            item = ranges[number % len(ranges)]
            if edit == "attach":
                knowledge = with_attached(knowledge, binning, "visits", CALL)
                continue
            knowledge = with_decision(knowledge, binning, ranges.index(item), edit)
            last_word[item] = edit
            ever_allowed |= values_in(item) if edit else set()
