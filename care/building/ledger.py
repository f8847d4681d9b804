"""Everything that a program's refreshes have seen, so that nothing is news twice.

Data tells of one event in many ways over time: its ID or date is corrected, an ED visit becomes a
stay, a feed drops it for a week. Each way is a `Sighting`, and rows are only added. The sightings
of one event share their patient, `family` and `first_day`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple, Self

import pyarrow as pa

from asthma_portal.formats import Format
from cohorts.happenings import HOSPITAL, HOSPITAL_VISIT, SCHEMA, STAY, URGENT_CHECK

DAYS_A_CORRECTION_MOVES = 14


class Sighting(NamedTuple):
    """A row of `Happenings` for a patient, as the worklist `seen_in` first had it."""

    patient: int
    kind: str
    what: str
    day: date
    until: date
    source: int
    for_condition: bool
    first_day: date
    seen_in: int

    @property
    def family(self) -> str:
        """Only sightings of one family can be the same event."""
        if self.kind == URGENT_CHECK:
            return self.what.casefold()
        return HOSPITAL_VISIT if self.kind in HOSPITAL else self.kind

    @property
    def facts(self) -> tuple[int, str, date, date, int, bool]:
        return self.patient, self.kind, self.day, self.until, self.source, self.for_condition


class NewSighting(NamedTuple):
    """A sighting that the ledger lacks, with the `earlier` ones of the same event, if any."""

    now: Sighting
    earlier: Sequence[Sighting] = ()

    @property
    def is_new(self) -> bool:
        """An admission is news even if its ED visit was told."""
        told = {each.kind for each in self.earlier}
        return not told or (self.now.kind == STAY and not told & {STAY, HOSPITAL_VISIT})

    @property
    def gains_condition(self) -> bool:
        is_told = self.now.for_condition and not (self.earlier and self.now.kind == HOSPITAL_VISIT)
        return is_told and not any(each.for_condition for each in self.earlier)

    @property
    def is_redated(self) -> bool:
        return all(each.day != self.now.day for each in self.earlier)


@dataclass(frozen=True)
class Watch:
    """What one worklist saw: these kinds, after `since`, for the patients up to this key."""

    worklist: int
    kinds: tuple[str, ...]
    since: date
    last_patient: int


@dataclass(frozen=True)
class Watches:
    watches: tuple[Watch, ...]


LEDGER = Format("ledger", Watches)
COLUMNS = pa.schema(
    [
        ("patient", pa.int64()),
        *SCHEMA.remove(0),
        ("first_day", pa.date32()),
        ("seen_in", pa.int64()),
    ]
)


@dataclass(frozen=True)
class Ledger:
    watches: tuple[Watch, ...] = ()
    sightings: Sequence[Sighting] = ()

    def changes(self, found: Sequence[Sighting], known_until: date) -> Iterator[NewSighting]:
        """Tell what is new or different. `known_until` is the date of the data before."""
        known = {each.facts for each in self.sightings}
        touched = {each.patient for each in found if each.facts not in known}
        before = by_family(each for each in self.sightings if each.patient in touched)
        for family, own in by_family(each for each in found if each.patient in touched).items():
            for change in _paired(own, before.get(family, []), known_until):
                if change.now.facts not in known:
                    yield change

    def extended(self, watch: Watch, sightings: Iterable[Sighting]) -> Self:
        """Add a worklist's sightings, and forget those too old to be news again."""
        kept = (each for each in self.sightings if each.until >= watch.since)
        return type(self)((*self.watches, watch), [*kept, *sightings])

    def back_to(self, worklist: int, keeping: Collection[tuple[int, int, date, str]]) -> Self:
        """Forget what later worklists saw, but for these of patient, worklist, day and words."""
        return type(self)(
            tuple(each for each in self.watches if each.worklist <= worklist),
            [
                each
                for each in self.sightings
                if each.seen_in <= worklist
                or (each.patient, each.seen_in, each.day, each.what) in keeping
            ],
        )

    def to_bytes(self) -> bytes:
        columns = list(zip(*self.sightings, strict=True)) or [()] * len(COLUMNS)
        return LEDGER.to_parquet(Watches(self.watches), pa.table(columns, schema=COLUMNS))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        about, rows = LEDGER.from_parquet(data)
        return cls(about.watches, list(map(Sighting, *as_lists(rows))))


def as_lists(rows: pa.Table) -> list[list[Any]]:
    """Each column's values. Through numpy, this is many times quicker than `to_pylist`."""
    return [column.to_numpy().tolist() for column in rows.columns]


def by_family(sightings: Iterable[Sighting]) -> dict[tuple[int, str], list[Sighting]]:
    groups = defaultdict(list)
    for each in sightings:
        groups[each.patient, each.family].append(each)
    return groups


def _paired(
    found: list[Sighting], known: list[Sighting], known_until: date
) -> Iterator[NewSighting]:
    """Pair one patient's sightings with known events, one to one, by the surest sign first.

    So a weaker sign only ever points to an event that the data no longer has on its old day.
    """
    events: dict[date, list[Sighting]] = defaultdict(list)
    for each in known:
        events[each.first_day].append(each)

    def is_near(new: Sighting, old: Sighting) -> bool:
        # A table keeps only the last visit, so there the old one's absence tells nothing.
        may_be_corrected = new.kind != HOSPITAL_VISIT and new.day <= known_until
        return abs((new.day - old.day).days) <= (DAYS_A_CORRECTION_MOVES if may_be_corrected else 1)

    signs: list[Callable[[Sighting, Sighting], bool]] = [
        lambda new, old: new.day == old.day,
        lambda new, old: new.source == old.source != 0,
        lambda new, old: new.day <= old.until and old.day <= new.until,
        is_near,
    ]
    for is_same in signs if events else ():
        unpaired, found = found, []
        for new in unpaired:
            alike = (day for day, olds in events.items() if any(is_same(new, old) for old in olds))
            if first_day := next(alike, None):
                yield NewSighting(new._replace(first_day=first_day), events.pop(first_day))
            else:
                found.append(new)
    yield from map(NewSighting, found)
