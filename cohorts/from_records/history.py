"""One patient's records, as their page shows them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pandas as pd

from cohorts.models import Cohort
from cohorts.records.asthma.catalog import DEFINITIONS
from cohorts.records.catalog.definitions import Definition
from cohorts.records.catalog.gaps import (
    MOSTLY_UNREAD,
    NO_RECORD,
    Gap,
    gaps_in,
    mostly_unread,
    reasons_for,
)
from cohorts.records.history.lines import KINDS, RecordLine, lines_of
from cohorts.records.history.timeline import LANES, Timeline, timeline_of

LINES_SHOWN = 200


@dataclass(frozen=True)
class RecordListing:
    """The latest of `count` records. With `ever`, they may be from before the past year.

    `absences` says which such records the data could not have shown.
    """

    label: str
    lines: list[RecordLine]
    count: int
    absences: list[str]
    ever: bool = False


@dataclass(frozen=True, eq=False)
class History:
    """What was known of a patient on an index date. `units` is by a measurement's tag."""

    records: pd.DataFrame
    index_date: date
    units: dict[str, str]
    gaps: tuple[Gap, ...]

    def behind(self, feature: str) -> RecordListing | None:
        """The records that the feature was computed from; None if it is not one from records."""
        if (definition := DEFINITIONS.get(feature)) is None:
            return None
        chosen = self.records[definition.chosen(self.records)]
        gaps = self._gaps_in(definition)
        return self._listing(definition.wording.label, chosen, gaps, definition.ever)

    @property
    def timeline(self) -> Timeline:
        year = self.records[self.records["in_year"]]
        gaps = {feature: self._gaps_in(DEFINITIONS[feature]) for feature in LANES.values()}
        return timeline_of(year, self.index_date, self.units, gaps)

    @property
    def year(self) -> RecordListing:
        gaps = [gap for gap in self.gaps if gap.need in KINDS]
        return self._listing("the past year", self.records[self.records["in_year"]], gaps)

    def _gaps_in(self, definition: Definition) -> list[Gap]:
        kind, *tags = definition.of.split()
        gaps = gaps_in(definition, self.gaps, self.index_date)
        none_found = tags and not definition.chosen(self.records).any()
        if none_found and mostly_unread(self.records.assign(row=0), kind, 1)[0]:
            gaps.append(Gap(kind, date.min, self.index_date, MOSTLY_UNREAD, is_whole=True))
        return gaps

    def _listing(
        self, label: str, records: pd.DataFrame, gaps: list[Gap], ever: bool = False
    ) -> RecordListing:
        latest = records.sort_values("day", kind="stable")[::-1][:LINES_SHOWN]
        return RecordListing(
            label, lines_of(latest, self.units), len(records), reasons_for(gaps), ever
        )


def features_with_records(cohort: Cohort) -> Collection[str]:
    """The names of the features that open to records: none, for a cohort made from a table."""
    return DEFINITIONS.keys() if cohort.records_id else ()


def history_of(cohort: Cohort, patient_id: str, period: str | None = None) -> History | None:
    """For the period with this label, or else for the patient's latest."""
    if (file := cohort.record_file()) is None:
        return None
    for each in reversed(cohort.layout.periods):
        if each.end and period in (None, each.label):
            records = file.of(patient_id, each.label)
            if len(records):
                told = file.about.gaps
                gaps = told[each.end] if told is not None else _reported_gaps(cohort, each.end)
                return History(records, each.end, file.about.units, gaps)
    return None


def _reported_gaps(cohort: Cohort, end: date) -> tuple[Gap, ...]:
    """For a records file that does not tell its gaps: the features that were never computed."""
    names = {each.wording.label: name for name, each in DEFINITIONS.items()}
    return tuple(
        Gap(names[label], date.min, end, each.reason, is_whole=True)
        for each in (cohort.report.omissions if cohort.report else ())
        for label in each.features
        if label in names and each.reason != NO_RECORD
    )
