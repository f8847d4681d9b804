"""A cell such as `>60` is a number, is shown as typed, and no cut point lies beyond it."""

import numpy as np
import pandas as pd
import pytest

from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from cohorts.summary import ranges
from cohorts.tables.reading.conforming import conformed
from rules.binning import bin_features
from rules.items import Item, Scale
from rules.sentences import describe_value
from scoring.evaluation.groupings import ages
from tests.cohorts.tables.examples import read, values_of, with_column


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (">60", 61),
        ("> 60", 61),
        (">=90", 90),
        ("≥90", 90),
        ("90+", 90),
        ("90 or older", 90),
        ("<5", 4),
        ("<=5", 5),
        ("<0.10", 0.09),
        (">5,000", 5001),
    ],
)
def test_a_bound_is_the_nearest_number_that_it_could_be_and_keeps_its_text(cell, value):
    table = PatientTable.from_bytes(read(with_column("7", cell, "8")).to_bytes())
    assert table.values["value"].tolist() == [7, value, 8]
    reordered = table.take(np.array([1, 2]))
    assert [reordered.value(row, "value") for row in (0, 1)] == [cell, 8]
    assert cell in ranges(table)["value"][1]


def test_an_age_that_is_only_a_detail_counts_its_bounds():
    table = read(with_column("40", ">89", ""), age="value", detail=("value",))
    np.testing.assert_equal(ages(table), [40, 90, np.nan])


def test_a_bound_follows_the_files_decimal_mark():
    table = read("id;outcome;dose\na;1;0,5\nb;0;<0,25\nc;0;2\n")
    assert table.values["dose"].tolist() == [0.5, 0.24, 2]


@pytest.mark.parametrize(
    "cells", [[">7", ">8", "None"], ["<18", "18-64", "65+"], ["0", "1+", "2+"]]
)
def test_bands_stay_categories(cells):
    assert values_of(*cells) == cells


def test_a_bound_is_shown_with_its_unit():
    scale = Scale(0, 61, whole=True)
    assert describe_value(">60", Wording(unit="mL/min"), scale) == ">60 mL/min"
    assert describe_value(">60%", Wording(unit="%"), scale) == ">60%"


@pytest.mark.parametrize(
    ("bound", "cut_points", "cuts"),
    [(">60", (), {60}), ("60+", (), {59}), ("<90", (), {90}), (">60", (40, 75), {40, 60})],
)
def test_no_cut_point_lies_beyond_a_bound(bound, cut_points, cuts):
    numbers = [*range(30, 100)] * 10
    table = read(with_column(*numbers, bound))
    outcome = np.array([*(number > 80 for number in numbers), True])
    given = {"value": cut_points}
    binning = bin_features(
        table.layout.features[:1], table.values, outcome, cut_points=given, bounds=table.bounds
    )
    assert {cut for item in binning.items for cut in (item.above, item.up_to)} == {None, *cuts}


def test_a_bound_in_new_data_fits_only_the_ranges_that_it_must():
    trained = read(with_column("40", "95"))
    table = conformed(read(with_column(">89", "90"), like=trained.layout), trained)
    items = [Item("value", above=85), Item("value", up_to=92), Item("value", above=89.5)]
    fits = [item.fits(table.values["value"], table.bounds["value"]).tolist() for item in items]
    assert fits == [[True, True], [False, True], [False, True]]


def test_a_model_that_knew_bounds_as_categories_still_gets_them():
    cells = ("39", ">60", "52")
    trained = read(with_column(*cells), category=("value",))
    table = conformed(read(with_column(*cells)), trained)
    pd.testing.assert_frame_equal(table.values, trained.values)
