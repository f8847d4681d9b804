"""Who each row is about, when, and with what outcome."""

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from tests.cohorts.tables.files import read, with_column


def test_ids_past_2_to_the_53_are_different_people():
    frame = pd.DataFrame({"id": [2**53, 2**53 + 1], "outcome": [0, 1], "age": [5, 6]})
    for data in (frame.to_csv(index=False), frame.to_parquet()):
        assert read(data).ids == ["9007199254740992", "9007199254740993"]


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["2021", "2020.0"], ["2020", "2021"]),
        (["Q1 2021", "2020-Q4"], ["2020 Q4", "2021 Q1"]),
        (["Feb 2021", "202012"], ["2020-12", "2021-02"]),
        (["03/04/2020", "01/31/2020"], ["2020-01-31", "2020-03-04"]),
        (["03/04/2020", "31/01/2020"], ["2020-01-31", "2020-04-03"]),
        (["20200403", "31.01.2020"], ["2020-01-31", "2020-04-03"]),
        (["wave 10", "wave 9"], ["wave 9", "wave 10"]),
    ],
)
def test_periods_are_put_in_order_of_time(cells, labels):
    table = read(with_column(*cells), period="value")
    assert [period.label for period in table.layout.periods] == labels
    assert table.period.tolist() == [1, 0]


def test_a_date_that_nothing_settles_needs_its_order():
    data = with_column("03/04/2020", "03/04/2021")
    with pytest.raises(InputError, match=r'"03/04/2020" could have the month or the day first'):
        read(data, period="value")
    assert (
        read(data, period="value", date_order="day-first").layout.periods[0].label == "2020-04-03"
    )


def test_without_a_period_an_id_may_repeat():
    assert read("id,outcome,age\na,1,5\na,0,6\n").ids == ["a", "a"]


def test_poor_outcomes_are_chosen_by_value():
    table = read("id,outcome,age\na,<30,5\nb,>30,6\nc,NO,7\nd,,8\n", positive=("<30",))
    assert table.keys["outcome"].tolist() == [1, 0, 0, -1]
    assert table.layout.notices == ('These outcomes count as good: ">30", "NO".',)


@pytest.mark.parametrize(
    ("rows", "choices", "cause"),
    [
        ("a,2020,1,5\na,2020,0,6", {}, r'row 3: Patient "a" already has a row for 2020 \(row 2\)'),
        ("a,2020,0,5\nb,2020,no,6\nc,2020,,7", {}, 'Every known outcome is "0"'),
        ("a,2020,0,5\nb,2020,died,6", {}, 'row 3: "died" is neither yes nor no'),
        ("a,2020,0,5\nb,2020,1,6", {"positive": ("2",)}, 'No outcome is "2"'),
        ("a,2020,0,5\n,2020,1,6", {}, "row 3: The patient ID is blank"),
        ("a,2020,0,5\nTotal,2020,1,6", {}, "Remove the row of totals"),
        ("a,spring,0,5\nb,2020,1,6", {}, '"spring" cannot be put in order of time'),
        ("a,2020,0,5\nb,2020,1,6", {"ignore": ("agee",)}, 'named "agee". Did you mean "age"'),
        ("a,2020,0,5\nb,2020,1,6", {"ignore": ("year",)}, "both the period and ignored"),
        ("a,2020,0,5\nb,2020,1,6", {"ignore": ("age",)}, "No column is left to learn from"),
    ],
)
def test_a_mistake_is_named(rows, choices, cause):
    with pytest.raises(InputError, match=cause):
        read(f"id,year,outcome,age\n{rows}\n", period="year", **choices)
