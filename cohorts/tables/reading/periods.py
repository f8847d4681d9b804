"""Periods in order of time, from years, quarters, months, dates or numbered labels."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.columns import DateOrder
from cohorts.features import category_key
from cohorts.patient_table import Period
from cohorts.tables.cells.column import Column, without_point_zero
from cohorts.tables.cells.dates import (
    YEAR,
    likely_order,
    parsed,
    read_day,
    reads_either_way,
    without_time,
)
from cohorts.tables.cells.problems import Problem

MONTH_FORMATS = ["%Y %m", "%m %Y", "%b %Y", "%B %Y", "%Y %b", "%b %y", "%b%Y", "%b%y", "%Ym%m"]
WEEK_OR_HALF = rf"(?i){YEAR}\W?[wh]\d\d?"


@dataclass(frozen=True, eq=False)
class Periods:
    """The periods, earliest first, and each row's position among them: -1 if it has none."""

    periods: tuple[Period, ...]
    positions: IntArray
    problems: list[Problem]


def read_periods(column: Column, order: DateOrder | None, as_of: date | None) -> Periods:
    texts = [without_time(text) for text in without_point_zero(column.texts).to_pylist()]
    problems = column.problems(~column.filled, "The period is blank.")
    if not (order := order or likely_order(texts)):
        text = "{} could have the month or the day first. Say which order the file uses."
        either_way = np.array([reads_either_way(each) for each in texts])
        problems += column.problems(either_way, text, "--date-order")[:1]
    periods = [_dated(text, order or "month-first") for text in texts]
    if not all(period or not text for period, text in zip(periods, texts, strict=True)):
        periods = _numbered(texts, periods) or periods
    unread = np.array([period is None for period in periods]) & column.filled
    text = "{} cannot be put in order of time. Use years, quarters, months or dates."
    problems += column.problems(unread, text) + _out_of_time(column, periods, as_of)
    in_order = sorted(set(filter(None, periods)), key=_place_in_time)
    position = {period: at for at, period in enumerate(in_order)}
    positions = np.array([position[period] if period else -1 for period in periods])
    return Periods(tuple(in_order), positions[column.codes], problems)


def _place_in_time(period: Period) -> tuple[date, tuple[int, ...]]:
    return period.end or date.min, _numbers_in(period.label)


def _out_of_time(column: Column, periods: list[Period | None], as_of: date | None) -> list[Problem]:
    """Periods that lie years from the rest, or that had not begun when the data was taken."""
    starts = np.array([period and _start(period) for period in periods], "datetime64[D]")
    apart = _years_apart(starts, column.counts)
    # A fiscal year is named for the year in which it ends.
    future = ~apart & (starts > np.datetime64(date(date.today().year + 1, 1, 1)))
    late = ~apart & ~future & (starts > np.datetime64(as_of or date.max))
    return [
        *column.problems(apart, "{} is years away from the other periods. Correct or remove it."),
        *column.problems(future, "{} is in the future. Correct or remove it."),
        *column.problems(late, f"{{}} begins after {as_of}, the date of the data. Correct either."),
    ]


def _start(period: Period) -> date | None:
    """A period's first day: for a label such as `FY2020`, the earliest that it could mean."""
    year = re.search(rf"(?<!\d){YEAR}(?!\d)", period.label)
    return period.start or (date(int(year[0]) - 1, 1, 1) if year else None)


def _years_apart(starts: np.ndarray, rows: IntArray) -> BoolArray:
    """Which dates a gap parts from most rows: of over 5 years for a few, or else of over 25."""
    years = pd.Series(pd.DatetimeIndex(starts).year).dropna().sort_values()
    apart = np.zeros(len(starts), bool)
    for gap, share in ((5, 0.05), (25, 0.5)):
        runs = (years.diff() > gap).cumsum()
        sizes = pd.Series(rows)[years.index].groupby(runs).transform("sum")
        apart[years.index[sizes < min(share * rows[years.index].sum(), sizes.max())]] = True
    return apart


def _dated(text: str, order: DateOrder) -> Period | None:
    if re.fullmatch(YEAR, text):
        return Period(text, date(int(text), 12, 31))
    words = re.sub(r"[-/., ]+", " ", re.sub(rf"^({YEAR})(\d\d)$", r"\1 \2", text)).strip()
    if quarter := _quarter(words):
        return quarter
    if month := parsed(words, MONTH_FORMATS):
        return Period(f"{month:%Y-%m}", _month_end(month.year, month.month))
    day = read_day(text, order)
    return Period(day.isoformat(), day) if day else None


def _quarter(words: str) -> Period | None:
    words = re.sub(r"^(\d) ?Q", r"Q\1", words.upper())  # SPSS writes `4 Q 2019`.
    found = re.fullmatch(rf"({YEAR}) ?Q([1-4])|Q([1-4]) ?({YEAR})", words)
    if not found:
        return None
    year, quarter = int(found[1] or found[4]), int(found[2] or found[3])
    return Period(f"{year} Q{quarter}", _month_end(year, 3 * quarter))


def _month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def _numbered(texts: list[str], dated: list[Period | None]) -> list[Period | None] | None:
    """Periods from labels that differ only in their numbers: `wave 2`, `2019-20`, `2019w52`."""
    filled = set(filter(None, texts))
    shapes = {re.sub(r"\d+", "0", category_key(text)) for text in filled}
    counted = all(len(_numbers_in(text)) == 1 for text in filled) and not any(dated)
    year_first = all(_is_span(text) or re.fullmatch(WEEK_OR_HALF, text) for text in filled)
    if len(filled) > 1 and not (len(shapes) == 1 and (counted or year_first)):
        return None
    labels = {_numbers_in(text): text for text in sorted(filled)}
    return [Period(labels[_numbers_in(text)]) if text else None for text in texts]


def _is_span(text: str) -> bool:
    years = re.fullmatch(rf"\D*({YEAR})[-/](\d{{1,4}})", text)
    return bool(years and (int(years[1]) + 1) % 100 == int(years[2]) % 100)


def _numbers_in(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,18}", text)))
