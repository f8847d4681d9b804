from dataclasses import replace
from math import log

import numpy as np
import pytest

from scoring.drift import shifts
from scoring.drift.comparison import comparisons
from scoring.drift.shifts import stability_index
from tests.examples import example_table


def notable_shifts(before, now, days=0):
    return shifts.notable_shifts(comparisons(before, now, days))


def changed(table, **columns):
    return replace(table, values=table.values.assign(**columns))


def test_the_index_of_a_half_that_becomes_a_quarter():
    by_hand = 0.25 * log(2) + 0.25 * log(1.5)
    tallies = np.array([500_000, 500_000]), np.array([250_000, 750_000])
    assert stability_index(*tallies) == pytest.approx(by_hand, abs=1e-4)


@pytest.mark.parametrize("rows", [400, 4_000])
def test_other_patients_of_the_same_kind_have_not_drifted(rows):
    assert notable_shifts(example_table(), example_table(rows, seed=1)) == []


def test_a_change_of_unit_and_a_column_gone_blank_are_reported():
    table = example_table()
    now = changed(table, oxygen_saturation=table.values["oxygen_saturation"] / 100, bmi=np.nan)
    shifts = {shift.label: shift for shift in notable_shifts(table, now)}
    assert set(shifts) == {"oxygen saturation", "BMI"}
    assert shifts["BMI"].now == "all blank"
    assert shifts["oxygen saturation"].now.startswith("mean 0.95")


@pytest.mark.parametrize(("days", "step"), [(365, 1), (183, 0.5), (365, 12), (-183, -0.5)])
def test_a_duration_has_not_drifted_when_it_grew_by_the_time_that_passed(days, step):
    table = changed(example_table(), bmi=np.arange(4_000) % 7 / 4 + 1)
    later = changed(table, bmi=table.values["bmi"] + step)
    assert notable_shifts(table, later, days) == []
    assert [shift.label for shift in notable_shifts(table, later, days=2)] == ["BMI"]


def test_a_new_category_has_drifted_and_a_new_spelling_has_not():
    table = example_table()
    payers = table.values["insurance"].cat
    assert (
        notable_shifts(table, changed(table, insurance=payers.rename_categories(str.upper))) == []
    )
    renamed = payers.rename_categories({"Public": "Medicaid"})
    assert [shift.label for shift in notable_shifts(table, changed(table, insurance=renamed))] == [
        "insurance"
    ]
