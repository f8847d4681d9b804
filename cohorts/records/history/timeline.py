"""The 12 months up to an index date, with a lane for each kind of care that matters."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from cohorts.records.catalog.definitions import tagged
from cohorts.records.catalog.gaps import Gap, reasons_for
from cohorts.records.condition import Condition
from cohorts.records.history.lines import RecordLine, lines_of

MOST_MARKS = 60


@dataclass(frozen=True)
class TimelineMark:
    """`at` and `length` are percents of the year. An `other` visit lacks the condition.

    In a crowded lane, it also stands for `more` records of the same week.
    """

    line: RecordLine
    at: float
    length: float
    other: bool
    more: int


@dataclass(frozen=True)
class Lane:
    """`gaps` has the start and the length of each stretch with no data, as percents of the year."""

    label: str
    hospital: bool
    marks: list[TimelineMark]
    gaps: list[tuple[float, float]]

    @property
    def records(self) -> int:
        return sum(1 + mark.more for mark in self.marks)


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

    @property
    def is_thinned(self) -> bool:
        return any(mark.more for lane in self.lanes for mark in lane.marks)


def timeline_of(
    records: pd.DataFrame,
    units: dict[str, str],
    end: date,
    condition: Condition,
    gaps: dict[str, list[Gap]],
) -> Timeline:
    """`units` is by a measurement's tag, and `gaps` is by the feature of each lane."""
    days = pd.date_range(pd.Timestamp(end) - pd.DateOffset(years=1), end)[1:]
    start, percent = days[0].date(), 100 / len(days)

    is_visit = tagged(records, "visit")
    lasted = records["value"].where(is_visit, records["supply"]).fillna(0)
    records = records.assign(
        length=np.minimum(lasted, records["days_ago"]) * percent,
        other=is_visit & ~tagged(records, condition.tag),
    )

    def marks(tags: str) -> list[TimelineMark]:
        drawn = _thinned(records[tagged(records, tags)])
        return [
            TimelineMark(line, (line.day - start).days * percent, length, other, more)
            for line, (length, other, more) in zip(
                lines_of(drawn, units, condition),
                drawn[["length", "other", "more"]].itertuples(index=False),
                strict=True,
            )
        ]

    def stretch(gap: Gap) -> tuple[float, float]:
        first = max(gap.start, start)
        return (first - start).days * percent, ((gap.end - first).days + 1) * percent

    def lane(label: str, feature: str) -> Lane:
        tags = condition.definitions[feature].of
        is_hospital = tags in ("visit stay", "visit ed")
        return Lane(label, is_hospital, marks(tags), [*map(stretch, gaps[feature])])

    months = [(day.date(), at * percent) for at, day in enumerate(days) if day.day == 1]
    absences = reasons_for(gap for found in gaps.values() for gap in found)
    return Timeline(start, end, months, [lane(*each) for each in condition.lanes.items()], absences)


def _thinned(lane: pd.DataFrame) -> pd.DataFrame:
    """Every record or, where marks would hide each other, each week's longest of each kind."""
    if len(lane) <= MOST_MARKS:
        return lane.assign(more=0)
    weeks = lane.groupby([lane["days_ago"] // 7, "other"])["length"]
    return lane.loc[weeks.idxmax()].assign(more=weeks.size().to_numpy() - 1)[::-1]
