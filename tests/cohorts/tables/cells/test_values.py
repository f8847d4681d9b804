"""Cells as numbers, categories and missing values."""

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.features import Wording
from cohorts.tables import from_frame
from cohorts.tables.files.dictionary import read_dictionary
from tests.cohorts.tables.examples import listed, read, values_of, with_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["None", "NA", "Mild"], ["None", None, "Mild"]),
        (
            ["Mild", "<NA>", "N/A", ".a", ".Z", "._", r"\N", "#NULL!", "(null)"],
            ["Mild", *[None] * 8],
        ),
        (["1", "<NA>", ".a", ".Z", r"\N", "#NULL!", "(null)", "NaT"], [1, *[None] * 7]),
        (["Y", "Yes", "Yes", "Unknown", "1"], [*["Yes"] * 3, "Unknown", "1"]),
        (["Y", "Yes", "Yes", "1", "No", "FALSE", "No"], [*["Yes"] * 4, *["No"] * 3]),
        (["0", "NA", "?", "NULL", ".", "", "inf", "#N/A"], [0, *[None] * 7]),
        (["Mild", "?", "NULL", ""], ["Mild", None, None, None]),
        (["428", "V57", "250.01"], ["428", "V57", "250.01"]),
        (["02139", "10001"], ["02139", "10001"]),
        (["Female", "female ", "FEMALE", "Female", "Male"], [*["Female"] * 4, "Male"]),
        (["1,234", "(3)", "40%", "−2", "1 000 000"], [1234, -3, 40, -2, 1_000_000]),
        (["\uff11\uff12\uff0e\uff15", "3"], [12.5, 3]),
        (["2.95", "0.1"], [2.95, 0.1]),
    ],
)
def test_cells_are_read_as_they_were_meant(cells, values):
    assert values_of(*cells) == values


def test_a_value_can_be_declared_missing():
    assert values_of("9", "99", "99.0", "0") == [9, 99, 99, 0]
    assert values_of("9", "99", "99.0", "0", missing={"value": ("99",)}) == [9, None, None, 0]


def test_a_decimal_after_30_000_integers_is_not_rounded():
    assert values_of(*["2", "3"] * 15_000, "2.6")[-2:] == [3, 2.6]


def test_one_word_among_numbers_is_named_by_row_and_column():
    ages = [*map(str, range(20, 60)), "old"]
    with pytest.raises(InputError, match='column "value", row 42: "old" is not a number'):
        values_of(*ages)
    assert values_of(*ages, missing={"value": ("old",)})[-2:] == [59, None]


def test_a_comma_that_could_be_either_mark_must_be_settled():
    data = "id;outcome;dose\na;1;1,234\nb;0;5\n"
    with pytest.raises(InputError, match=r'row 2: "1,234" could hold thousands or decimals'):
        read(data)
    assert listed(read(data, decimal=",").values["dose"]) == [1.234, 5]


@pytest.mark.parametrize("cell", ["note {}", "9000{}", "2020-01-{:02}"])
def test_a_column_that_is_unique_per_row_is_named_and_left_out_unless_kept(cell):
    data = with_column(*map(cell.format, range(1, 31)))
    table = read(data)
    assert list(table.values) == ["other"]
    assert table.layout.notices[0].startswith('"value" was left out, because it')
    assert list(read(data, keep=("value",)).values) == ["value", "other"]


def test_a_table_to_score_is_read_with_the_kinds_that_were_learned():
    learned = read(with_column("428", "V57", name="first_code")).layout
    table = read("Other,First Code,ID\n2,428.0,a\n", like=learned)
    assert listed(table.values["first_code"]) == ["428.0"]
    assert not table.labelled.any()
    with pytest.raises(InputError, match='lacks columns that the model needs: "first_code"'):
        read("other,id\n2,a\n", like=learned)


def test_a_stored_table_is_read_back_the_same():
    table = read(with_column("Mild", "", "Severe"), detail=("id",))
    again = type(table).from_bytes(table.to_bytes())
    assert again.layout == table.layout
    for part in ("keys", "values", "details"):
        pd.testing.assert_frame_equal(getattr(again, part), getattr(table, part))


def test_a_data_dictionary_gives_labels_units_and_words_for_values():
    data = b"Variable;Label;Units;Values\nsbp;systolic pressure;mm Hg;\nc;state;;D=drowsy|F=alert\n"
    assert read_dictionary(data) == {
        "sbp": Wording("systolic pressure", "mm Hg"),
        "c": Wording("state", values={"D": "drowsy", "F": "alert"}),
    }
    with pytest.raises(InputError, match='row 4: "sbp" is described twice'):
        read_dictionary(data + b"sbp;again;;\n")
    with pytest.raises(InputError, match='2 columns are named "label"'):
        read_dictionary(b"column,label,label,unit\nsbp,one,other,mm\n")
    assert read_dictionary("column,label\nsbp,a\xa0b\n".encode())["sbp"].label == "a b"


def kind_of(name, *cells):
    return read(with_column(*cells * 5, name=name)).layout.features[0].kind


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("primary_diagnosis", ["486", "493.9", "250"]),
        ("dx1", ["486", "49390"]),
        ("PRINDX", ["486", "49390"]),
        ("DIAG_2", ["486", "49390"]),
        ("icd9_proc", ["38.93", "96.04"]),
        ("ICD9CODE", ["486", "49390"]),
        ("I10_PR1", ["9904", "3893"]),
        ("diagnosis_at_discharge", ["486", "493"]),
        ("hcpcs", ["99213", "94010"]),
        ("reason", ["486", "493.90", "250.00"]),
    ],
)
def test_codes_are_categories(name, cells):
    assert kind_of(name, *cells) == "category"


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("number_diagnoses", ["3", "9", "16"]),
        ("num_lab_procedures", ["101", "132", "44"]),
        ("dx_J45", ["0", "1"]),
        ("days_since_diagnosis", ["486", "730"]),
        ("age_at_diagnosis", ["12.5", "40.1"]),
        ("diagnosis_year", ["2011", "2019"]),
        ("procedure_charge", ["486.00", "493.90"]),
        ("pr", ["120", "160"]),
        ("weight_at_diagnosis", ["120", "160"]),
        ("weight", ["180", "175.5", "160.0"]),
    ],
)
def test_counts_and_measures_are_not_codes(name, cells):
    assert kind_of(name, *cells) == "number"


@pytest.mark.parametrize(
    "cells",
    [["0", "1", "2", "l2"], ["0", "1", "O", "2"] * 6, ["120", "l20", "135"], ["3", "4", "x1"]],
)
def test_a_mistyped_number_is_a_problem_and_not_a_category(cells):
    with pytest.raises(InputError, match=r"is not a number\. Correct it"):
        values_of(*cells)


def test_categories_that_no_row_has_change_nothing():
    cells = pd.Categorical(["1", "2"], categories=["1", "2", "V57"])
    table = from_frame(pd.DataFrame({"id": [1, 2], "visits": cells}), Columns(id="id"))
    assert table.values["visits"].tolist() == [1, 2]


def test_an_ignored_column_is_not_stored_for_any_other_role():
    roles = {"subgroup": ("value",), "detail": ("value",), "age": "value"}
    table = read(with_column("Asian", "White"), ignore=("value",), **roles)
    assert b"Asian" not in table.to_bytes()
    assert [*table.values, *table.details] == ["other"]
    assert '"value" is ignored, so it is not a subgroup.' in table.layout.notices


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"column,notes\nsbp,x\n", 'It needs the heading "column", and "label"'),
        (b"column,values\nc,drowsy\n", 'row 2: Write "drowsy" as pairs'),
    ],
)
def test_a_data_dictionary_in_another_form_is_refused(data, cause):
    with pytest.raises(InputError, match=cause):
        read_dictionary(data)


def test_dates_that_a_spreadsheet_left_as_numbers_are_left_out():
    table = read(with_column("43831", "43900", name="visit_date"))
    assert table.layout.notices == ('"visit_date" was left out, because it holds dates.',)
