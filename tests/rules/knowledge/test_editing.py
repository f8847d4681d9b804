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
    assert resolve(knowledge, BINNING).interventions == (("Call",),) * 4
    assert knowledge.interventions == (Intervention("Call"),)


def test_an_import_changes_only_what_it_mentions():
    described, words = Intervention("Call", "Within a week."), Wording("trips", "a year")
    draft = with_decision(with_decision(Knowledge(), BINNING, 0, False), BINNING, 2, False)
    draft = with_attached(draft, BINNING, "visits", described) | Knowledge(
        wording={"visits": words}
    )
    imported = Knowledge(
        (Mark(Item("visits", above=1.5), True),),
        (Intervention("Call"),),
        {"visits": Wording("stays")},
    )
    merged = with_imported(draft, imported, BINNING)
    assert decisions(merged, *RANGES) == [False, True, False, None]
    assert resolve(merged, BINNING).interventions == (("Call",),) * 4
    assert merged.interventions == (described,)
    assert merged.wording == {"visits": Wording("stays", "a year")}


def test_an_imported_range_with_other_cuts_carries_over_only_to_undecided_ranges():
    draft = with_decision(Knowledge(), BINNING, 2, False)
    merged = with_imported(draft, marked({at_least(4): True}), BINNING)
    assert decisions(merged, *RANGES) == [None, None, False, True]
    assert merged.mark(at_least(4)).allowed


def test_an_import_needs_no_analysis_to_find_a_category_in_another_case():
    private, public = Item("payer", values=("Private",)), Item("payer", values=("Public",))
    imported = marked({Item("payer", values=("PRIVATE",)): False})
    merged = with_imported(marked({private: True, public: True}), imported, None)
    assert merged == marked({private: False, public: True})


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (Item("ed_visits", above=1), ["Book a follow-up visit and update the asthma action plan"]),
        (Item("ed_visits", up_to=1), []),
        (Item("days_since_ed_visit", above=90), []),
        (Item("fev1_percent", up_to=70), ["Reassess breathing and lung function"]),
        (Item("smoker", values=("1",)), ["Offer help to stop smoking"]),
        (Item("smoking_status", values=("Never",)), []),
        (Item("insurance", values=("Private",)), []),
    ],
)
def test_a_starter_is_offered_only_on_the_side_where_it_helps(item, expected):
    assert [each.name for each in starters() if each.implies(item, Wording())] == expected


def test_an_import_keeps_what_it_leaves_out_of_an_intervention():
    held = Intervention("Call", "Soon.", only_if=(Item("age", above=4),))

    def after(imported):
        draft, file = Knowledge(interventions=(held,)), Knowledge(interventions=(imported,))
        return with_imported(draft, file, None).intervention("Call")

    assert after(Intervention("Call", "Today.")).only_if == held.only_if
    assert after(Intervention("Call", only_if=(Item("age", above=17),))).description == "Soon."
