"""Measuring a draw by a table's own outcome: whether a patient had a visit in a calendar year."""

from datetime import date, timedelta

import pandas as pd

from care.models import Worklist
from cohorts.patient_table import PatientTable

HALF_A_YEAR = timedelta(183)


def has_yearly_outcomes(worklist: Worklist) -> bool:
    """Whether its rows are calendar years, each with the outcome of the next."""
    periods = worklist.ranking().table.layout.periods
    is_yearly = bool(periods) and all(each.end and _ends_a_year(each.end) for each in periods)
    return is_yearly and worklist.release.analysis.settings.model.outcome_months == 12


def year_of(drawn_on: date) -> int:
    """The calendar year that holds most of the twelve months after a draw."""
    return (drawn_on + HALF_A_YEAR).year


def planned_date(started_on: date, asked: date) -> date:
    """The nearest end of a year by which someone can have been measured."""
    return date(max(year_of(asked) - 1, year_of(started_on)), 12, 31)


def outcomes_by_year(table: PatientTable, taken_on: date) -> pd.Series:
    """1 or 0, by ID and the year of the outcome. A year that was not over says nothing yet."""
    years = {
        place: each.end.year + 1
        for place, each in enumerate(table.layout.periods)
        if each.end and _ends_a_year(each.end) and each.end.year + 1 < taken_on.year
    }
    known = table.keys[table.labelled & table.keys["period"].isin(list(years))]
    return known.assign(year=known["period"].map(years)).set_index(["id", "year"])["outcome"]


def _ends_a_year(day: date) -> bool:
    return (day.month, day.day) == (12, 31)
