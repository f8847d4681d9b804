"""The 12 months up to an index date, with a lane for each kind of care that bears on asthma."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cohorts.omop.definitions import tagged
from cohorts.omop.lines import Line, lines_of

LANES = {
    "Hospital stays": "visit stay",
    "ED visits": "visit ed",
    "Outpatient visits": "visit outpatient",
    "Systemic steroids": "drug systemic_steroid",
    "Rescue inhalers": "drug saba",
    "Controllers": "drug controller",
}


@dataclass(frozen=True)
class Mark:
    """`at` and `length` are percents of the year. A visit with no asthma diagnosis is `other`."""

    line: Line
    at: float
    length: float
    other: bool


@dataclass(frozen=True)
class Lane:
    label: str
    hospital: bool
    marks: list[Mark]


@dataclass(frozen=True)
class Timeline:
    """`months` has the first day of each, and where it falls as a percent of the year."""

    start: date
    end: date
    months: list[tuple[date, float]]
    lanes: list[Lane]


def timeline_of(records: pd.DataFrame, end: date, units: dict[str, str]) -> Timeline:
    days = pd.date_range(pd.Timestamp(end) - pd.DateOffset(years=1), end)[1:]
    start, percent = days[0].date(), 100 / len(days)

    lines, days_ago = lines_of(records, units), records["days_ago"].tolist()
    lasted = records["value"].where(tagged(records, "visit"), records["supply"]).fillna(0).tolist()
    other = (tagged(records, "visit") & ~tagged(records, "asthma")).tolist()

    def mark(at: int) -> Mark:
        place, length = (lines[at].day - start).days, min(lasted[at], days_ago[at])
        return Mark(lines[at], place * percent, length * percent, other[at])

    def lane(label: str, tags: str) -> Lane:
        marks = [mark(at) for at in np.flatnonzero(tagged(records, tags)).tolist()]
        return Lane(label, tags in ("visit stay", "visit ed"), marks)

    months = [(day.date(), at * percent) for at, day in enumerate(days) if day.day == 1]
    return Timeline(start, end, months, [lane(*each) for each in LANES.items()])
