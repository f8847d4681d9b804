"""The 12 months up to an index date, with a lane for each kind of care that matters."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cohorts.records.catalog.definitions import tagged
from cohorts.records.catalog.gaps import Gap, reasons_for
from cohorts.records.condition import Condition
from cohorts.records.history.lines import RecordLine


@dataclass(frozen=True)
class TimelineMark:
    """`at` and `length` are percents of the year. An `other` visit lacks the condition."""

    line: RecordLine
    at: float
    length: float
    other: bool


@dataclass(frozen=True)
class Lane:
    """`gaps` has the start and the length of each stretch with no data, as percents of the year."""

    label: str
    hospital: bool
    marks: list[TimelineMark]
    gaps: list[tuple[float, float]]


@dataclass(frozen=True)
class Timeline:
    """`months` has the first day of each, and where it falls as a percent of the year.

    `absences` says why lanes have gaps.
    """

    start: date
    end: date
    months: list[tuple[date, float]]
    lanes: list[Lane]
    absences: list[str]


def timeline_of(
    records: pd.DataFrame,
    lines: list[RecordLine],
    end: date,
    condition: Condition,
    gaps: dict[str, list[Gap]],
) -> Timeline:
    """`lines` has each record in words, and `gaps` is by the feature of each lane."""
    days = pd.date_range(pd.Timestamp(end) - pd.DateOffset(years=1), end)[1:]
    start, percent = days[0].date(), 100 / len(days)

    days_ago = records["days_ago"].tolist()
    lasted = records["value"].where(tagged(records, "visit"), records["supply"]).fillna(0).tolist()
    other = (tagged(records, "visit") & ~tagged(records, condition.tag)).tolist()

    def mark(at: int) -> TimelineMark:
        place, length = (lines[at].day - start).days, min(lasted[at], days_ago[at])
        return TimelineMark(lines[at], place * percent, length * percent, other[at])

    def stretch(gap: Gap) -> tuple[float, float]:
        first = max(gap.start, start)
        return (first - start).days * percent, ((gap.end - first).days + 1) * percent

    def lane(label: str, feature: str) -> Lane:
        tags = condition.definitions[feature].of
        marks = [mark(at) for at in np.flatnonzero(tagged(records, tags)).tolist()]
        return Lane(
            label, tags in ("visit stay", "visit ed"), marks, [*map(stretch, gaps[feature])]
        )

    months = [(day.date(), at * percent) for at, day in enumerate(days) if day.day == 1]
    absences = reasons_for(gap for found in gaps.values() for gap in found)
    return Timeline(start, end, months, [lane(*each) for each in condition.lanes.items()], absences)
