"""What was known of one patient on an index date: the timeline, and the records behind a value."""

from dataclasses import dataclass
from datetime import date

import pandas as pd

from cohorts.records.catalog.definitions import Definition
from cohorts.records.catalog.gaps import MOSTLY_UNREAD, Gap, gaps_in, mostly_unread, reasons_for
from cohorts.records.condition import Condition
from cohorts.records.history.lines import KINDS, RecordLine, lines_of
from cohorts.records.history.timeline import Timeline, timeline_of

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

    condition: Condition
    records: pd.DataFrame
    index_date: date
    units: dict[str, str]
    gaps: tuple[Gap, ...]

    def behind(self, feature: str) -> RecordListing | None:
        """The records that the feature was computed from; None if it is not one from records."""
        if (definition := self.condition.definitions.get(feature)) is None:
            return None
        chosen = self.records[definition.chosen(self.records)]
        gaps = self.gaps_in(definition)
        return self._listing(definition.wording.label, chosen, gaps, definition.ever)

    @property
    def timeline(self) -> Timeline:
        year = self.records[self.records["in_year"]]
        definitions = self.condition.definitions
        gaps = {name: self.gaps_in(definitions[name]) for name in self.condition.lanes.values()}
        return timeline_of(year, self.units, self.index_date, self.condition, gaps)

    @property
    def year(self) -> RecordListing:
        gaps = [gap for gap in self.gaps if gap.need in KINDS]
        return self._listing("the past year", self.records[self.records["in_year"]], gaps)

    def gaps_in(self, definition: Definition) -> list[Gap]:
        """Where the data could not have shown this patient's records of a feature."""
        kind, *tags = definition.of.split()
        gaps = gaps_in(definition, self.gaps, self.index_date)
        none_found = tags and not definition.chosen(self.records).any()
        if (
            none_found
            and mostly_unread(self.records.assign(row=0), kind, definition.hidden_by, 1)[0]
        ):
            gaps.append(Gap(kind, date.min, self.index_date, MOSTLY_UNREAD, is_whole=True))
        return gaps

    def _listing(
        self, label: str, records: pd.DataFrame, gaps: list[Gap], ever: bool = False
    ) -> RecordListing:
        latest = records.sort_values("day", kind="stable")[::-1][:LINES_SHOWN]
        lines = lines_of(latest, self.units, self.condition)
        return RecordListing(label, lines, len(records), reasons_for(gaps), ever)
