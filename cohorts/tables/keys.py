"""Who each row is about, for which period, and with what outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray, IntArray
from cohorts.columns import Columns
from cohorts.patient_table import UNKNOWN, Period
from cohorts.tables.column import Column
from cohorts.tables.numbers import read_numbers
from cohorts.tables.outcomes import check_learnable, read_outcomes
from cohorts.tables.periods import read_periods
from cohorts.tables.problems import Problem, Problems, TableError, quoted, refuse
from cohorts.tables.sheet import Sheet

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


def read_keys(sheet: Sheet, columns: Columns, *, to_learn: bool) -> Keys:
    """`to_learn` asks that known outcomes, if there are any, be both poor and good."""
    ids = sheet.column(columns.id)
    frame = pd.DataFrame({"id": ids.cells().to_pandas(), "period": 0, "outcome": np.int8(UNKNOWN)})
    periods: tuple[Period, ...] = ()
    notices, problems = [], Problems()
    with problems.gathered():
        _check_ids(ids)
        if columns.period:
            periods, frame["period"] = read_periods(
                sheet.column(columns.period), columns.date_order
            )
            _check_once_per_period(frame, periods, ids)
    with problems.gathered():
        if columns.outcome:
            outcomes = sheet.column(columns.outcome, columns)
            frame["outcome"] = read_outcomes(outcomes, columns.positive)
            notices += check_learnable(outcomes, columns.positive) if to_learn else []
    with problems.gathered():
        if columns.risk:
            frame["given_risk"] = _read_risk(sheet.column(columns.risk, columns))
    problems.refuse_any()
    return Keys(frame, periods, notices)


def _check_ids(ids: Column) -> None:
    for pattern, text in BAD_IDS.items():
        refuse(ids.problems(ids.matches(pattern), text))


def _check_once_per_period(frame: pd.DataFrame, periods: tuple[Period, ...], ids: Column) -> None:
    patient: IntArray = ids.texts.dictionary_encode().indices.to_numpy()[ids.codes]
    pairs = pd.Index(patient.astype(np.int64) * len(periods) + frame["period"].to_numpy())
    repeats = np.flatnonzero(pairs.duplicated())
    if len(repeats):
        second = repeats[0]
        first = ids.rows[np.argmax(pairs == pairs[second])]
        who, when = frame["id"][second], periods[frame["period"][second]].label
        text = (
            f"Patient {quoted(who)} already has a row for {when} (row {first:,}). "
            "Keep one row per patient and period."
        )
        raise TableError(Problem(text, ids.name, int(ids.rows[second]), len(repeats)))


def _read_risk(column: Column) -> FloatArray:
    numbers = read_numbers(column)
    refuse(column.problems(~numbers.known, "{} is not a score. Every row needs one."))
    return numbers.by_row()
