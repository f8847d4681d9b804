"""One patient's records, as their page shows them."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date

import pandas as pd

from cohorts.models import Cohort
from cohorts.omop.catalog import DEFINITIONS
from cohorts.omop.lines import Line, lines_of
from cohorts.omop.timeline import Timeline, timeline_of

LINES_SHOWN = 200


@dataclass(frozen=True)
class Listing:
    """The latest of `count` records. With `ever`, they may be from before the past year."""

    label: str
    lines: list[Line]
    count: int
    ever: bool = False


@dataclass(frozen=True, eq=False)
class History:
    """What was known of a patient on an index date. `units` is by a measurement's tag."""

    records: pd.DataFrame
    index_date: date
    units: dict[str, str]

    def behind(self, feature: str) -> Listing | None:
        """The records that the feature was computed from; None if it is not one from records."""
        if (definition := DEFINITIONS.get(feature)) is None:
            return None
        chosen = self.records[definition.chosen(self.records)]
        return self._listing(definition.wording.label, chosen, definition.ever)

    @property
    def timeline(self) -> Timeline:
        year = self.records[self.records["in_year"]]
        return timeline_of(year, self.index_date, self.units)

    @property
    def year(self) -> Listing:
        return self._listing("the past year", self.records[self.records["in_year"]])

    def _listing(self, label: str, records: pd.DataFrame, ever: bool = False) -> Listing:
        latest = records.sort_values("day", kind="stable")[::-1][:LINES_SHOWN]
        return Listing(label, lines_of(latest, self.units), len(records), ever)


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
                return History(records, each.end, file.about.units)
    return None
