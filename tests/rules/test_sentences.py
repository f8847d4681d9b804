import pytest

from cohorts.features import Wording
from rules.items import Item, Scale
from rules.sentences import describe, describe_value, sentence

COUNT, FLAG, MEASURE = Scale(0, 40, True), Scale(0, 1, True), Scale(60.5, 100, False)


@pytest.mark.parametrize(
    ("item", "scale", "words"),
    [
        (Item("ed_visits", above=11.5), COUNT, "12 or more ED visits"),
        (Item("ed_visits", up_to=0), COUNT, "no ED visits"),
        (Item("ed_visits", up_to=2), COUNT, "fewer than 3 ED visits"),
        (Item("ed_visits", 1, 2), COUNT, "exactly 2 ED visits"),
        (Item("num_medications", 2, 9), COUNT, "3 to 9 medications"),
        (Item("number_inpatient", above=4), COUNT, "inpatient count is at least 5"),
        (Item("age", up_to=5), COUNT, "age is less than 6"),
        (Item("oxygenSaturation", up_to=92.5), MEASURE, "oxygen saturation is at most 92.5"),
        (Item("bmi", 18.5, 25), MEASURE, "BMI is more than 18.5 and at most 25"),
        (Item("smoker", values=("1",)), FLAG, "smoker: yes"),
        (Item("on_insulin", values=("No",)), None, "on insulin: no"),
        (Item("age", values=("[70-80)",)), None, "age is 70 to under 80"),
    ],
)
def test_a_bare_column_name_reads_as_words(item, scale, words):
    assert describe(item, Wording(), scale) == words


@pytest.mark.parametrize(
    ("item", "wording", "words"),
    [
        (Item("x", above=2), Wording(phrasing="{value} ED visits"), "3 or more ED visits"),
        (Item("x", above=0), Wording("stay", "days"), "stay is at least 1 day"),
        (Item("x", above=24_999), Wording("cost", "$"), "cost is at least $25,000"),
        (Item("x", values=("d",)), Wording("state", values={"D": "drowsy"}), "state is drowsy"),
        (
            Item("x", above=0),
            Wording(phrasing="{0.__class__} {value} x"),
            "{0.__class__} 1 or more x",
        ),
    ],
)
def test_a_clinicians_wording_is_used(item, wording, words):
    assert describe(item, wording, None if item.values else COUNT) == words


def test_a_patients_value_is_exact_and_a_blank_is_said_to_be_one():
    assert describe_value(92.95, Wording(unit="%"), MEASURE) == "92.95%"
    assert describe_value(float("nan"), Wording(), MEASURE) == "not recorded"


def test_conditions_join_into_a_sentence():
    assert sentence(["age is 5", "smoker: yes"]) == "Age is 5 and smoker: yes."
    assert sentence(["eGFR is low", "b", "c"]) == "eGFR is low, b, and c."


def test_a_shared_time_span_is_said_once():
    visits, fills = "2 visits in the past year", "no fills in the past year"
    assert sentence([visits, fills]) == "In the past year, 2 visits and no fills."
    assert sentence([visits, "age is 5", fills]) == (
        "Age is 5 and, in the past year, 2 visits and no fills."
    )
    assert sentence([visits, "a cold in the past month"]) == (
        "2 visits in the past year and a cold in the past month."
    )
