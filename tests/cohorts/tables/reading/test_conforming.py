"""New data is read in the terms of the table that a model learned from."""

import json

import pytest

from asthma_portal.errors import InputError
from cohorts.patient_table import COHORT
from cohorts.tables.reading.conforming import conformed
from tests.cohorts.tables.examples import listed, read, with_column

SPELLINGS = [("Yes", "No"), ("y", "n"), ("T", "F"), ("Checked", "Unchecked"), ("1", "0")]


def scored(data, trained, *, uploaded=False):
    """An upload is read by itself, and a file to score with the trained layout."""
    return conformed(read(data, like=None if uploaded else trained.layout), trained)


@pytest.mark.parametrize("uploaded", [False, True])
@pytest.mark.parametrize("new", [*SPELLINGS, ("1.0", "0.0"), ("TRUE", "FALSE")])
@pytest.mark.parametrize("old", SPELLINGS)
def test_yes_and_no_take_the_trained_spelling(old, new, uploaded):
    trained = read(with_column(*old, ""))
    table = scored(with_column(*new, ""), trained, uploaded=uploaded)
    assert listed(table.values["value"]) == listed(trained.values["value"])


@pytest.mark.parametrize(
    ("old", "new"),
    [(("F", "M"), ("0", "1")), (("Yes", "No"), ("1", "2")), (("Yes", "No"), ("F", "M"))],
)
def test_a_letter_or_code_beside_others_is_no_answer(old, new):
    table = scored(with_column(*new), read(with_column(*old)))
    assert listed(table.values["value"]) == list(new)


def test_yes_is_not_a_count_of_one():
    with pytest.raises(InputError, match='"Yes" is not a number'):
        scored(with_column("Yes", "No"), read(with_column("0", "1", "5")))


def test_na_is_a_value_only_where_the_admin_says_so():
    data = with_column("NA", "Mild")
    plain, kept = read(data), read(data, keep_na=("value",))
    assert '"NA" counts as missing. (See --keep-na.)' in plain.layout.notices[0]
    assert listed(kept.values["value"]) == ["NA", "Mild"]
    assert listed(conformed(kept, plain).values["value"]) == [None, "Mild"]


def test_na_stays_a_value_for_a_layout_of_the_first_version():
    data = with_column("NA", "Mild")
    stored = json.loads(COHORT.to_json(read(data).layout)) | {"version": 1}
    del stored["content"]["columns"]["keep_na"]
    layout = COHORT.from_json(json.dumps(stored).encode())
    table = read(data, like=layout, keep_na=layout.columns.keep_na)
    assert listed(table.values["value"]) == ["NA", "Mild"]


REDCAP = """id,redcap_repeat_instrument,redcap_repeat_instance,year,age,outcome,dose
a,,,2020,40,1,
a,meds,1,,,,2
b,,,2020,50,0,
c,,,2021,60,,
c,meds,1,,,,3
"""


def test_redcaps_rows_for_repeating_forms_are_left_out_and_named():
    trained = read(REDCAP, period="year")
    for table in (trained, scored(REDCAP, trained)):
        assert table.ids == ["a", "b", "c"]
        assert "2 rows that REDCap added" in table.layout.notices[0]


@pytest.mark.parametrize("uploaded", [False, True])
def test_a_current_row_with_nothing_that_was_learned_from_is_left_out(uploaded):
    trained = read("id,age,outcome,dose\na,40,1,\nb,50,0,\nc,,,2\nd,60,,\n")
    table = scored("id,age,outcome,dose\ne,,,2\nf,70,,\ng,NA,,\n", trained, uploaded=uploaded)
    assert (trained.ids, table.ids) == (["a", "b", "d"], ["f"])
    assert "1 current row with no features" in trained.layout.notices[0]
    with pytest.raises(InputError, match="Every current row is blank"):
        scored("id,age,outcome,dose\ne,,,2\n", trained, uploaded=uploaded)
    with pytest.raises(InputError, match="Every current row is blank"):
        scored("id,age,outcome,dose\na,40,1,\nb,50,0,\ne,,,\n", trained, uploaded=uploaded)


def test_a_constant_or_redcaps_event_name_is_not_enough_to_rank_a_row():
    rows = "a,first,x,40,1\nb,second,x,50,0\nc,third,x,,\nd,third,x,60,\n"
    assert read(f"id,redcap_event_name,site,age,outcome\n{rows}").ids == ["a", "b", "d"]


def test_a_past_row_with_no_features_keeps_its_outcome_and_is_not_ranked():
    table = read("id,age,outcome\na,40,1\nb,,0\n")
    assert table.keys["outcome"].tolist() == [1, 0]
    assert table.last_rows(table.current()).tolist() == [0]
