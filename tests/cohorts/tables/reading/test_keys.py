"""Who each row is about, when, and with what outcome."""

from datetime import date, timedelta

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.tables.cells.problems import TableError, by_row
from cohorts.tables.reading.loading import from_bytes
from tests.cohorts.tables.examples import read, with_column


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
        (["1 Q 2021", "4 Q 2020"], ["2020 Q4", "2021 Q1"]),
        (["JAN21", "DEC20"], ["2020-12", "2021-01"]),
        (["2021w1", "2020w52"], ["2020w52", "2021w1"]),
        (["2021h1", "2020h2"], ["2020h2", "2021h1"]),
        (["FY2020-21", "FY2019-20"], ["FY2019-20", "FY2020-21"]),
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


def rows_at_fault(data, **choices):
    with pytest.raises(TableError) as caught:
        read(data, **choices)
    return sorted(row for row, _, _ in by_row(caught.value.problems))


def test_every_mistake_in_ids_and_periods_is_named_at_once():
    wrong = [",2018", "Total,2018", "1.2E+11,2018", "p1,2018", "q,", "r,20l8", "s,2091", "p2,2018"]
    rows = [f"p{at},2018,{at % 2},5" for at in range(10)] + [f"{each},0,5" for each in wrong]
    data = "\n".join(["id,year,outcome,age", *rows])
    assert rows_at_fault(data, period="year") == list(range(12, 20))


@pytest.mark.parametrize("positive", [(), ("1",), ("yes",)])
def test_a_typo_in_a_yes_or_no_outcome_is_no_good_outcome(positive):
    data = with_column("l", "9", "Yse", "9", *"01" * 10)
    assert rows_at_fault(data, outcome="value", positive=positive) == [2, 3, 4, 5]


def test_an_outcome_may_have_more_classes_than_yes_and_no():
    assert read(with_column(*"012" * 5), outcome="value", positive=("1",)).outcome.sum() == 5


def test_a_mistyped_poor_outcome_is_named():
    data = with_column("Admited", *["Admitted", "Not admitted"] * 20)
    assert rows_at_fault(data, outcome="value", positive=("Admitted",)) == [2]


@pytest.mark.parametrize("stray", ["2091", "1918", "2008", "2091-03-01"])
def test_a_period_far_from_the_rest_is_named(stray):
    data = with_column(stray, *["2017", "2018", "2019"] * 10)
    assert rows_at_fault(data, period="value") == [2]


def test_a_fiscal_year_far_from_the_rest_is_named():
    data = with_column("FY2091", *["FY2018", "FY2019"] * 10)
    assert rows_at_fault(data, period="value") == [2]


def test_no_period_lies_in_the_future():
    assert rows_at_fault(with_column("2190", "2191"), period="value") == [2, 3]


@pytest.mark.parametrize(
    ("period", "start"),
    [("2019", "2019-01-01"), ("2019 Q3", "2019-07-01"), ("2019-08", "2019-08-01")],
)
def test_the_date_of_the_data_may_lie_within_its_last_period_but_not_before(period, start):
    data, columns = with_column(period).encode(), Columns(id="id", period="value")
    assert len(from_bytes(data, columns, as_of=date.fromisoformat(start))) == 1
    with pytest.raises(InputError, match=r"row 2: .* the date of the data"):
        from_bytes(data, columns, as_of=date.fromisoformat(start) - timedelta(1))


@pytest.mark.parametrize("role", [{}, {"detail": ("value",)}])
def test_an_age_is_a_number_of_years(role):
    with pytest.raises(InputError, match='"female" is not a number of years'):
        read(with_column("female", "male"), age="value", **role)
    data = with_column("40", "999", ">89", "-1", "4O", "7")
    assert rows_at_fault(data, age="value", **role) == [3, 5, 6]


def test_row_numbers_serve_as_ids_unless_an_id_was_forgotten():
    assert read("outcome,age\n1,5\n0,6\n", id="").ids == ["2", "3"]
    with pytest.raises(InputError, match='"patient_id" looks like a patient ID'):
        read("patient_id,outcome,age\na,1,5\na,0,6\n", id="")


def test_every_row_needs_a_given_risk():
    assert read(with_column("0.25", "3"), risk="value").given_risk.tolist() == [0.25, 3]
    assert rows_at_fault(with_column("0.25", "", ">0.9", "high"), risk="value") == [3, 4, 5]


def test_some_outcome_must_be_good():
    with pytest.raises(InputError, match="Every value is chosen as poor"):
        read(with_column("ED", "Admitted"), outcome="value", positive=("ED", "Admitted"))
