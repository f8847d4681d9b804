"""Periods in order of time, from years, quarters, months, dates or numbered labels."""

import re
from calendar import monthrange
from contextlib import suppress
from datetime import date, datetime, timedelta

import numpy as np

from asthma_portal.arrays import IntArray
from cohorts.columns import DateOrder
from cohorts.features import category_key
from cohorts.patient_table import Period
from cohorts.tables.column import Column, without_point_zero
from cohorts.tables.problems import TableError, refuse

TIME = r"[ T]\d{1,2}:\d\d.*"
YEAR = r"(?:19|20|21)\d\d"
DAY_AND_MONTH = r"\d{1,2}[-/]\d{1,2}[-/](?:\d\d){1,2}"
MONTH_FORMATS = ["%Y %m", "%m %Y", "%b %Y", "%B %Y", "%Y %b", "%b %y"]
DATE_FORMATS = ["%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y", "%d%b%Y"]
ORDER_FORMATS: dict[DateOrder, list[str]] = {
    "month-first": ["%m %d %Y", "%m %d %y"],
    "day-first": ["%d %m %Y", "%d %m %y"],
}
SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
SPREADSHEET_DAYS = range(30_000, 60_000)


def read_periods(column: Column, order: DateOrder | None) -> tuple[tuple[Period, ...], IntArray]:
    """The periods, earliest first, and each row's position among them."""
    refuse(column.problems(~column.filled, "The period is blank."))
    texts = [re.sub(TIME, "", text) for text in without_point_zero(column.texts).to_pylist()]
    order = order or _date_order(column, texts)
    dated = [_dated(text, order) for text in texts]
    if all(dated):
        periods = [period for period in dated if period]
        in_order = sorted(set(periods), key=lambda period: (period.end, period.label))
    else:
        periods = _numbered(column, texts, dated)
        in_order = sorted(set(periods), key=lambda period: _numbers_in(period.label))
    position = {period: at for at, period in enumerate(in_order)}
    return tuple(in_order), np.array([position[period] for period in periods])[column.codes]


def _date_order(column: Column, texts: list[str]) -> DateOrder:
    """The order in which more dates exist. If the two tie and differ, only a person knows."""
    month_first = [_dated(text, "month-first") for text in texts]
    day_first = [_dated(text, "day-first") for text in texts]
    if month_first.count(None) != day_first.count(None):
        return "month-first" if month_first.count(None) < day_first.count(None) else "day-first"
    differ = np.array([one != other for one, other in zip(month_first, day_first, strict=True)])
    text = "{} could have the month or the day first. Say which order the file uses."
    refuse(column.problems(differ, text, "--date-order")[:1])
    return "month-first"


def _dated(text: str, order: DateOrder) -> Period | None:
    if re.fullmatch(YEAR, text):
        return Period(text, date(int(text), 12, 31))
    if re.fullmatch(r"\d{5}", text) and int(text) in SPREADSHEET_DAYS:
        return _day(SPREADSHEET_DAY_ZERO + timedelta(int(text)))
    words = re.sub(r"[-/., ]+", " ", re.sub(rf"^({YEAR})(\d\d)(\d\d)?$", r"\1 \2 \3", text)).strip()
    if quarter := _quarter(words):
        return quarter
    if month := _parsed(words, MONTH_FORMATS):
        return Period(f"{month:%Y-%m}", _month_end(month.year, month.month))
    order = order if re.fullmatch(DAY_AND_MONTH, text) else "day-first"  # As in 31.01.2024.
    day = _parsed(words, DATE_FORMATS + ORDER_FORMATS[order])
    return _day(day) if day else None


def _day(day: date) -> Period:
    return Period(day.isoformat(), day)


def _quarter(words: str) -> Period | None:
    found = re.fullmatch(rf"({YEAR}) ?Q([1-4])|Q([1-4]) ?({YEAR})", words.upper())
    if not found:
        return None
    year, quarter = int(found[1] or found[4]), int(found[2] or found[3])
    return Period(f"{year} Q{quarter}", _month_end(year, 3 * quarter))


def _month_end(year: int, month: int) -> date:
    return date(year, month, monthrange(year, month)[1])


def _parsed(words: str, formats: list[str]) -> date | None:
    for spelling in formats:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    return None


def _numbered(column: Column, texts: list[str], dated: list[Period | None]) -> list[Period]:
    """Labels that differ only in a count, such as `wave 2` or `FY2019`, or in a span of years."""
    shapes = {re.sub(r"\d+", "0", category_key(text)) for text in texts}
    counted = all(len(_numbers_in(text)) == 1 for text in texts) and not any(dated)
    spans = all(re.fullmatch(rf"\D*{YEAR}[-/]\d+", text) and _is_span(text) for text in texts)
    if len(set(texts)) > 1 and not (len(shapes) == 1 and (counted or spans)):
        text = "{} cannot be put in order of time. Use years, quarters, months or dates."
        raise TableError(*column.problems(np.array([not period for period in dated]), text))
    labels = {_numbers_in(text): text for text in sorted(texts)}
    return [Period(labels[_numbers_in(text)]) for text in texts]


def _is_span(text: str) -> bool:
    first, last = _numbers_in(text)
    return (first + 1) % 100 == last % 100


def _numbers_in(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d{1,18}", text)))
