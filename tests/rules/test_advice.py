import numpy as np
import pandas as pd
import pytest

from cohorts.columns import Columns
from cohorts.features import Wording
from cohorts.tables import from_frame
from rules.advice import MetCheck, ordered_interventions
from rules.items import Item
from rules.knowledge import Check, Intervention, Knowledge, Mark
from rules.knowledge.bearing_out import grounds_of
from rules.knowledge.conditions import checks_met, meeting, never_met
from rules.knowledge.starter import (
    starter_checks,
    starter_named,
    starters_for,
    with_starter_checks,
    with_starter_library,
)
from rules.reasons import Reason, WordedItem
from rules.rule_set import Grade
from rules.table_words import TableWords

SPIROMETRY, COACH = "Reassess breathing and lung function", "Coach on taking the controller"
REVIEW, WEIGHT = "Review the controller therapy", "Offer weight management support"


def table_of(age=None, **columns):
    frame = pd.DataFrame(columns)
    frame = frame.assign(id=[f"P{row}" for row in frame.index], outcome=frame.index % 2)
    return from_frame(frame, Columns(id="id", outcome="outcome", age=age))


@pytest.fixture
def table():
    return table_of(
        saba_orders=[1, 3, 8, None],
        controller_orders=[0, 0, 2, 0],
        payer=["Public", "Private", None, "Public"],
        smoker=[1, 0, 0, 1],
    )


@pytest.mark.parametrize(
    ("items", "rows"),
    [
        ([Item("saba_orders", above=2), Item("controller_orders", up_to=0)], [1]),
        ([Item("saba_orders", up_to=100)], [0, 1, 2]),
        ([Item("saba_orders", above=1), Item("saba_orders", up_to=3)], [1]),
        ([Item("payer", values=("public ",))], [0, 3]),
        ([Item("smoker", values=("Yes",))], [0, 3]),
        ([Item("smoker", values=("often",))], []),
        ([Item("payer", above=0)], []),
        ([Item("absent", up_to=1)], []),
    ],
)
def test_a_check_is_met_only_where_every_value_is_known_to_fit(table, items, rows):
    [met] = checks_met([Check("A", tuple(items))], table)
    assert np.flatnonzero(met).tolist() == rows


def test_what_no_row_could_meet_is_named_with_its_cause(table):
    checks = (
        Check("A", (Item("absent", above=0),)),
        Check("B", (Item("payer", above=0),)),
        Check("C", (Item("payer", values=("Pubic",)),)),
        Check("Rare", (Item("saba_orders", above=50),)),
    )
    library = (Intervention("Call", only_if=(Item("smoker", values=("often",)),)),)
    assert never_met(Knowledge(interventions=library, checks=checks), table) == [
        "The check “A” is never met: the data has no feature “absent”.",
        "The check “B” is never met: “payer” holds categories, not numbers.",
        "The check “C” is never met: no patient's “payer” is “Pubic”.",
        "“Call” is never offered: “smoker” holds numbers, not words.",
    ]
    [notice] = never_met(Knowledge(checks=checks[3:]), table.take(np.array([3])))
    assert "blank for every patient" in notice


def test_a_condition_on_any_feature_is_put_in_words(table):
    on_record = Wording("smoking", phrasing="smoking {value}", values={"1": "noted", "0": "denied"})
    words = TableWords(table, {"smoker": on_record}, {})
    assert words.item(Item("saba_orders", above=2)) == "3 or more SABA orders"
    assert words.item(Item("smoker", above=0)) == "smoking noted"
    assert words.item(Item("payer", values=("Public",))) == "payer is Public"
    assert words.item(Item("absent", above=1.5)) == "absent is more than 1.5"


def test_interventions_come_by_urgency_and_then_by_the_weight_of_what_they_answer():
    def item(feature, weight, *names):
        return WordedItem(Item(feature, above=0), "", "", "", "", names, weight)

    light, heavy = item("a", 0.3, "Light", "Both"), item("b", 0.5, "Heavy", "Both")
    reasons = [Reason(own, Grade.STRONG, 0.5, 1, 2) for own in ((light,), (light, heavy))]
    checks = [MetCheck(n, n == "Urgent", False, (), (n,)) for n in ("Routine", "Urgent")]
    assert ordered_interventions(checks, reasons) == ["Urgent", "Routine", "Both", "Heavy", "Light"]


def rows_meeting(alternatives, table):
    return [r for r in range(len(table)) if any(meeting(own, table)[r] for own in alternatives)]


def test_one_rescue_order_is_not_heavy_use_unless_a_clinician_says_so(table):
    item = Item("saba_orders", above=0)
    heavy = starter_named(REVIEW).implies(item, Wording())
    grounds = grounds_of(Mark(item, True, (REVIEW,), heavy), Wording(), ())
    assert heavy.startswith("Heavy use")
    assert rows_meeting(grounds.implication, table) == [1, 2]
    assert rows_meeting(grounds.interventions[REVIEW], table) == [2]

    own = grounds_of(Mark(item, True, (REVIEW,), "Any use matters here."), Wording(), ())
    assert (rows_meeting(own.implication, table), own.interventions) == ([0, 1, 2, 3], {})


@pytest.mark.parametrize(("name", "rows"), [(SPIROMETRY, [1, 2, 3]), (COACH, [3]), (WEIGHT, [3])])
def test_starters_conditions_follow_the_tables_own_names(name, rows):
    table = table_of(
        age="Years", Years=[4, 5, 40, 40], BMI=[31, 31, 24, 31], controller_orders=[0, 0, 0, 2]
    )
    starter = starter_named(name, starters_for(table.layout))
    assert np.flatnonzero(meeting(starter.only_if, table)).tolist() == rows


def test_a_steroid_is_not_proposed_where_nobody_can_tell_who_has_one(table):
    item = Item("saba_orders", above=2)
    fitting = [each.name for each in starters_for(table.layout) if each.implies(item, Wording())]
    assert fitting == [REVIEW, "Check inhaler technique"]


def test_starter_checks_are_offered_only_where_the_cohort_has_their_features(table):
    [_, check] = starter_checks(table.layout)
    added = with_starter_checks(Knowledge(), table.layout, [check.name])
    assert (check.name, check.model_written) == ("Rescue inhaler without a controller", True)
    assert [each.model_written for each in added.interventions] == [True]
    assert with_starter_checks(added, table.layout, [check.name]) == added


@pytest.mark.parametrize("model_written", [True, False])
def test_a_starter_stored_without_conditions_gains_them_unless_reviewed(table, model_written):
    stored = Knowledge(interventions=(Intervention(COACH, model_written=model_written),))
    held = with_starter_library(stored, table.layout).intervention(COACH)
    assert held.only_if == ((Item("controller_orders", above=0),) if model_written else ())
