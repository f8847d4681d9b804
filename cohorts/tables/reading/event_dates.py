"""The columns that give the date of a patient's death and of their last hospital visit."""

from datetime import date, timedelta

import numpy as np
import pandas as pd

from cohorts.columns import Columns, DateOrder
from cohorts.happenings import DAYS_AHEAD, IN_A_TABLE
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.dates import likely_order, read_day, reads_either_way
from cohorts.tables.cells.problems import Problem, refuse
from cohorts.tables.cells.sheet import Sheet

EARLIEST = date(1901, 1, 2)
"""Databases write January 1 of 1900 or 1901, or an earlier day, for no date."""


def order_of_event_dates(sheet: Sheet, columns: Columns) -> DateOrder | None:
    """The order that was chosen, or else the one that these columns show together."""
    named = _named(sheet, columns).values()
    return columns.date_order or likely_order({t for each in named for t in each.texts.to_pylist()})


def read_event_dates(sheet: Sheet, columns: Columns, ids: pd.Series) -> dict[str, pd.Series]:
    """Each named column's dates, by its role. A death on any of a patient's rows is on all."""
    dates, problems = {}, []
    for role, column in _named(sheet, columns).items():
        texts = column.texts.to_pylist()
        read = [read_day(text, columns.date_order or "month-first") for text in texts]
        days = np.array(read, "datetime64[D]")
        problems += _problems(column, days, is_ordered=bool(columns.date_order))
        dates[role] = pd.Series(days.astype("datetime64[ms]")[column.codes])
    refuse(problems)
    if "death_date" in dates:
        dates["death_date"] = dates["death_date"].groupby(ids).transform("max")
    return dates


def _named(sheet: Sheet, columns: Columns) -> dict[str, Column]:
    names = {role: getattr(columns, role) for role in IN_A_TABLE}
    return {role: sheet.column(name, columns) for role, name in names.items() if name}


def _problems(column: Column, days: np.ndarray, *, is_ordered: bool) -> list[Problem]:
    latest = date.today() + timedelta(DAYS_AHEAD)
    believable = (days >= np.datetime64(EARLIEST)) & (days <= np.datetime64(latest))
    text = "{} is not a date in the past. Correct it, or declare it missing."
    unclear = np.array([not is_ordered and reads_either_way(t) for t in column.texts.to_pylist()])
    asking = "{} could have the month or the day first. Say which order the file uses."
    return [
        *column.problems(column.filled & ~believable & ~unclear, text, "--missing"),
        *column.problems(unclear, asking, "--date-order")[:1],
    ]
