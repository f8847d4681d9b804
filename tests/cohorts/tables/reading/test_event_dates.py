from dataclasses import replace
from datetime import date

import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.happenings import Happenings
from cohorts.tables import from_frame
from cohorts.tables.files.opening import read_sheet
from cohorts.tables.previewing.preview import preview

COLUMNS = Columns(id="id", period="year", death_date="died", last_hospital_visit="visit")


def table(died, visit=("", "", ""), columns=COLUMNS):
    cells = {"id": ["a", "a", "b"], "year": [2023, 2024, 2024], "bmi": [20.5, 21.5, 20.5]}
    return from_frame(pd.DataFrame(cells | {"died": died, "visit": visit}), columns)


def test_the_dates_are_no_features_and_a_death_on_any_row_is_never_ranked():
    read = table(["03/04/2024", "", ""], ["25/01/2023", "01/02/2024", ""])
    assert [each.name for each in read.layout.features] == ["bmi"]
    assert read.take(read.last_rows(read.current())).ids == ["b"]
    rows = Happenings.of_table(read).rows.to_pylist()
    assert [(row["id"], row["kind"], row["day"]) for row in rows] == [
        ("a", "death", date(2024, 4, 3)),
        ("a", "hospital_visit", date(2024, 2, 1)),
    ]


@pytest.mark.parametrize("cell", ["9999-12-31", "1900-01-01", "yes", "0"])
def test_a_stand_in_for_no_date_is_refused_until_it_is_declared_missing(cell):
    with pytest.raises(InputError, match="is not a date in the past"):
        table([cell] * 3)
    read = table([cell] * 3, columns=replace(COLUMNS, missing={"died": (cell,)}))
    assert len(Happenings.of_table(read).rows) == 0


def test_a_date_that_reads_either_way_is_asked_about():
    with pytest.raises(InputError, match="month or the day first"):
        table(["03/04/2024", "", ""])


@pytest.mark.parametrize(
    ("names", "cell", "roles"),
    [
        ("Date of Death,last_ed_visit_date", "2024-01-05", ("Date of Death", "last_ed_visit_date")),
        ("DOD,LastHospitalVisit", "", ("DOD", "LastHospitalVisit")),
        ("dod,last_admission", "12", (None, None)),
    ],
)
def test_the_preview_proposes_columns_of_dates_by_name(names, cell, roles):
    sheet = read_sheet(f"patient_id,bmi,{names}\n1,20,{cell},{cell}\n2,21,,\n".encode())
    columns = preview(sheet, [], {}, None).columns
    assert (columns.death_date, columns.last_hospital_visit) == roles
    assert not set(roles) & set(columns.ignore)


def test_a_row_that_has_only_a_death_still_tells_of_it():
    cells = {"id": ["a", "b", "c"], "bmi": [None, None, 20.5], "died": ["2024-01-05", "", ""]}
    read = from_frame(pd.DataFrame(cells), Columns(id="id", death_date="died"))
    assert read.ids == ["a", "c"]
    assert Happenings.of_table(read).rows["id"].to_pylist() == ["a"]
