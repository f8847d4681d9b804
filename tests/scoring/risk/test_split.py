import pandas as pd
import pytest

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.risk.screening import screen
from scoring.risk.split import require_outcomes, split_rows
from scoring.settings.analysis import ModelSettings


def table_of(years, outcomes):
    """A row per patient."""
    rows = range(len(years))
    frame = pd.DataFrame({"id": rows, "year": years, "x": [n % 7 for n in rows], "y": outcomes})
    return from_frame(frame, Columns(id="id", period="year", outcome="y"))


@pytest.mark.parametrize(
    ("labelled", "events", "message"),
    [(19, 5, "Only 19 rows have a known"), (20, 0, "no row has"), (20, 20, "every row has")],
)
def test_outcomes_that_leave_nothing_to_learn_are_refused(labelled, events, message):
    layout = table_of([2023] * 20, [0, 1] * 10).layout
    with pytest.raises(InputError, match=message):
        require_outcomes(labelled, events, layout)


def test_a_tiny_last_period_is_tested_together_with_the_one_before():
    split = split_rows(
        table_of([2021] * 140 + [2022] * 58 + [2023] * 2, [0, 1] * 100), ModelSettings()
    )
    assert (len(split.training), len(split.test)) == (140, 60)


def test_without_outcomes_in_the_earlier_periods_the_split_is_by_patient():
    table = table_of([2022] * 100 + [2023] * 100, [0] * 100 + [0, 1] * 50)
    split = split_rows(table, ModelSettings())
    assert split.description == "The test rows are those of a random 20% of the patients."


def test_a_table_whose_only_column_leaks_is_refused_with_the_way_to_keep_it():
    frame = pd.DataFrame({"id": range(200), "x": [3, 9] * 100, "y": [0, 1] * 100})
    table = from_frame(frame, Columns(id="id", outcome="y"))
    with pytest.raises(InputError, match=r"No column is left.*“x” gives.*--keep"):
        screen(table, split_rows(table, ModelSettings()), ModelSettings())
