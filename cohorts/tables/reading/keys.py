"""Who each row is about, for which period, and with what outcome."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.plurals import count_of
from cohorts.columns import Columns
from cohorts.patient_table import UNKNOWN, Period
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.numbers import read_numbers
from cohorts.tables.cells.problems import (
    MOST_LISTED,
    Problem,
    collected_in,
    quoted,
    refuse,
    unlisted,
)
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.reading.event_dates import read_event_dates
from cohorts.tables.reading.outcomes import check_learnable, read_outcomes
from cohorts.tables.reading.periods import read_periods

LONGEST_ID = 200
BAD_IDS = {
    "|-": "The patient ID is blank. Fill it in, or remove the row.",
    r"((grand|sub) ?)?totals?:?": "{} is not a patient. Remove the row of totals.",
    r"\d[.,]\d+e\+\d+": "{} is an ID that a spreadsheet has rounded. Export the IDs as text.",
    rf"(?s:.{{{LONGEST_ID}}}.+)": f"{{}} is longer than {LONGEST_ID} characters.",
}


@dataclass(frozen=True, eq=False)
class Keys:
    frame: pd.DataFrame
    periods: tuple[Period, ...]
    notices: list[str]


def read_keys(sheet: Sheet, columns: Columns, *, to_learn: bool, as_of: date | None) -> Keys:
    """Reads each row's ID, period, outcome, given risk and event dates, or refuses.

    `to_learn` asks that known outcomes, if there are any, be both poor and good.
    """
    ids = patient_ids(sheet, columns)
    frame = pd.DataFrame({"id": ids.cells().to_pandas(), "period": 0, "outcome": np.int8(UNKNOWN)})
    periods: tuple[Period, ...] = ()
    notices = [] if columns.id else ["The table has no patient ID, so row numbers serve as IDs."]
    problems: list[Problem] = []
    bad = np.zeros(len(ids.texts), bool)
    for pattern, text in BAD_IDS.items():
        bad |= (matching := ids.matches(pattern))
        problems += ids.problems(matching, text)
    if columns.period:
        read = read_periods(sheet.column(columns.period), columns.date_order, as_of)
        periods, frame["period"] = read.periods, read.positions
        sound = ~bad[ids.codes] & (read.positions >= 0)
        problems += read.problems + _repeats(frame, periods, ids, sound)
    with collected_in(problems):
        if columns.outcome:
            outcomes = sheet.column(columns.outcome, columns)
            frame["outcome"] = read_outcomes(outcomes, columns.positive)
            notices += check_learnable(outcomes, columns.positive) if to_learn else []
    with collected_in(problems):
        if columns.risk:
            frame["given_risk"] = _read_risk(sheet.column(columns.risk, columns))
    with collected_in(problems):
        frame = frame.assign(**read_event_dates(sheet, columns, frame["id"]))
    refuse(problems)
    if "death_date" in frame and (dead := frame.dropna(subset="death_date")["id"].nunique()):
        notices.append(f"Not ranked: {count_of(dead, 'patient')} with a date of death.")
    return Keys(frame, periods, notices)


def patient_ids(sheet: Sheet, columns: Columns) -> Column:
    """The ID column or, without one, each row's number in the file."""
    if columns.id:
        return sheet.column(columns.id)
    return Column.of("", pa.chunked_array([sheet.rows]), sheet.rows)


def _repeats(
    frame: pd.DataFrame, periods: tuple[Period, ...], ids: Column, sound: BoolArray
) -> list[Problem]:
    """The rows that repeat a patient and period, among those where both could be read."""
    patient: IntArray = ids.texts.dictionary_encode().indices.to_numpy()[ids.codes]
    pairs = pd.Series(patient.astype(np.int64) * len(periods) + frame["period"])[sound]
    again = pairs.duplicated()
    repeats = pairs[again]
    if repeats.empty:
        return []
    first_rows = pd.Series(ids.rows[sound][~again], pairs[~again])
    listed = repeats.iloc[:MOST_LISTED]
    text = "Patient {} already has a row for {} (row {:,}). Keep one row per patient and period."
    problems = [
        Problem(text.format(quoted(who), periods[when].label, first), ids.name, int(row))
        for who, when, first, row in zip(
            frame["id"][listed.index],
            frame["period"][listed.index],
            first_rows[listed],
            ids.rows[listed.index],
            strict=True,
        )
    ]
    return problems + unlisted(len(repeats) - len(problems), ids.name)


def _read_risk(column: Column) -> FloatArray:
    numbers = read_numbers(column)
    unscored = ~numbers.known | numbers.bounded
    refuse(column.problems(unscored, "{} is not a score. Every row needs one."))
    return numbers.by_row()
