"""Days as people, spreadsheets, databases and statistical packages write them."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date, datetime, timedelta

from cohorts.columns import DateOrder

# A time and its zone are cut off, so that a day stays the day on which it was recorded.
TIME = r"[ T:]\d{1,2}(:\d\d|\.\d\d\.\d\d).*"
YEAR = r"(?:19|20|21)\d\d"
DAY_AND_MONTH = r"\d{1,2}[-/]\d{1,2}[-/](?:\d\d){1,2}"
SHORT_YEAR = r"\d{1,2}\W*([A-Za-z]+\W*|\W\d{1,2}\W)\d\d"
FORMATS = [
    *("%d %b %y", "%d %b %Y", "%d%b%Y", "%d%b%y", "%Y %m %d"),
    *("%d %B %Y", "%b %d %Y", "%B %d %Y", "%A %B %d %Y"),
]
ORDER_FORMATS: dict[DateOrder, list[str]] = {
    "month-first": ["%m %d %Y", "%m %d %y"],
    "day-first": ["%d %m %Y", "%d %m %y"],
}
SPREADSHEET_DAY_ZERO = date(1899, 12, 30)
SPREADSHEET_DAYS = range(30_000, 70_000)
"""From 1982. A smaller count may as well start from 1960, as in SAS and Stata, or 1970, as in R."""


def without_time(text: str) -> str:
    return re.sub(TIME, "", text).strip()


def read_day(text: str, order: DateOrder, counts: range = SPREADSHEET_DAYS) -> date | None:
    """The day, or None. A year of two digits is never later than next year."""
    text = without_time(text)
    if number := re.fullmatch(r"(\d{1,5})([.,]\d+)?", text):
        days = int(number[1])
        return SPREADSHEET_DAY_ZERO + timedelta(days) if days in counts else None
    order = order if re.fullmatch(DAY_AND_MONTH, text) else "day-first"  # As in 31.01.2024.
    spaced = re.sub(r"^(\d{4})(\d\d)(\d\d)(\d{6}|\.0+)?$", r"\1 \2 \3", text)
    day = parsed(re.sub(r"[-/., ]+", " ", spaced).strip(), ORDER_FORMATS[order] + FORMATS)
    if day and re.fullmatch(SHORT_YEAR, text) and day.year > date.today().year + 1:
        return day.replace(year=day.year - 100)
    return day


def parsed(words: str, formats: list[str]) -> date | None:
    for spelling in formats:
        with suppress(ValueError):
            return datetime.strptime(words, spelling).date()
    return None


def likely_order(texts: Collection[str]) -> DateOrder | None:
    """The order in which more of the dates exist; None if the two tie."""
    month_first, day_first = (
        sum(read_day(text, order) is not None for text in texts) for order in ORDER_FORMATS
    )
    if month_first == day_first:
        return None
    return "month-first" if month_first > day_first else "day-first"


def reads_either_way(text: str) -> bool:
    return read_day(text, "month-first") != read_day(text, "day-first")
