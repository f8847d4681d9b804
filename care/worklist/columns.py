"""A worklist as arrays, a row per entry in order of rank, so that any query is a few passes.

Entries never change, so each process keeps them. Enrollments are few, and are read every time.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import BigIntegerField, BooleanField, ExpressionWrapper, F, Q
from django.db.models.functions import Coalesce, Length
from django.utils import timezone

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.caching import cached, cached_property
from asthma_portal.selecting import select_columns
from care.models import Enrollment, Entry, Event, Task, Worklist
from care.models.enrollments import manager_keys
from care.models.events import NOUNS
from care.workflow import OPEN, Status
from care.worklist.facets import Facets

STATUS_CODES = {status.value: code for code, status in enumerate(Status)}
NO_OWNER = 0
NEVER = date.max.toordinal()
WORKLISTS_CACHED = 4
OWNER = Coalesce("owner", NO_OWNER, output_field=BigIntegerField())
DO_NOT_CONTACT = ExpressionWrapper(Q(contacts__do_not_contact=True), BooleanField())


@dataclass(frozen=True, eq=False)
class EntryColumns:
    """A worklist's entries as arrays.

    Unranked entries come last. `by_name` is each row's place in the alphabet.
    """

    keys: pd.Index
    patients: pd.Index
    by_name: IntArray
    search: pa.Array
    groups: pa.Array
    excluded: BoolArray
    facets: Facets

    @classmethod
    def of(cls, worklist: Worklist) -> "EntryColumns":
        unranked = worklist.entries.filter(rank=None).count()
        return _entry_columns(worklist, worklist.went_live_at, unranked)

    @property
    def urgent(self) -> BoolArray:
        """Whom an urgent check puts on the list."""
        return self.facets.urgent & ~self.excluded

    def mentioning(self, word: str, among: BoolArray) -> BoolArray:
        """Only these rows are looked through."""
        found = among.copy()
        found[among] = _containing(self.search if among.all() else self.search.filter(among), word)
        return found

    def among(self, patients: Iterable[int]) -> BoolArray:
        return self.spread(patients, True, False)

    def spread(self, patients: Iterable[int], values: Any, otherwise: Any) -> Any:
        """By row, these patients' values. Only they are looked up, as they are few."""
        by_row = np.full(len(self.patients) + 1, otherwise)  # The last is for those with no row.
        keys = patients if isinstance(patients, np.ndarray) else np.fromiter(patients, int)
        by_row[self.patients.get_indexer(pd.Index(keys))] = values
        return by_row[:-1]

    def in_group(self, group: str) -> BoolArray:
        return _containing(self.groups, f"|{group}|")


@cached(WORKLISTS_CACHED)
def _entry_columns(
    worklist: Worklist, went_live_at: datetime | None, unranked: int
) -> EntryColumns:
    """Load a worklist's entries. The last two arguments only key the cache."""
    place = Coalesce("rank", F("pk") + worklist.size, output_field=BigIntegerField())
    fields = "pk", "patient", Length("exclusion"), "name", "search", "groups"
    places, *columns = select_columns(Entry.objects.filter(worklist=worklist), place, *fields)
    order = np.argsort(places)
    keys, patients, exclusion = (pd.Index(np.array(each, int)[order]) for each in columns[:3])
    names, search, groups = (pa.array(each, pa.large_string()).take(order) for each in columns[3:])
    by_name = pc.rank(pc.utf8_lower(names), tiebreaker="dense").to_numpy().astype(int)
    facets = Facets.of(worklist, len(order))
    return EntryColumns(keys, patients, by_name, search, groups, exclusion > 0, facets)


def _containing(texts: pa.Array, part: str) -> BoolArray:
    return np.asarray(pc.match_substring(texts, part), bool)


class TaskColumns(NamedTuple):
    """A program's open tasks, as arrays."""

    patient: IntArray
    owner: IntArray
    due: IntArray

    @classmethod
    def of(cls, program: int, enrollments: IntArray, patients: IntArray) -> Self:
        """It is given each enrollment's patient, which spares the database a join."""
        tasks = Task.objects.filter(enrollment__program=program)
        keys, owners, due = select_columns(tasks, "enrollment", OWNER, "due")
        at = pd.Index(enrollments).get_indexer(pd.Index(np.array(keys, int)))
        known = at >= 0  # An enrollment may have begun since they were read.
        return cls(patients[at[known]], np.array(owners, int)[known], _days(due)[known])


class WorkColumns:
    """Each row's enrollment, tasks and events as they are now. A date is a count of days.

    `to_hand_over` has the patients with work of former care managers, which counts as nobody's.
    """

    def __init__(self, worklist: Worklist, entries: EntryColumns) -> None:
        self._entries, self._program = entries, worklist.program_id
        self._enrollments = Enrollment.objects.started(self._program)
        flags = "referred", "brought_back", DO_NOT_CONTACT
        statuses, *found = select_columns(
            self._enrollments, "status", "pk", "patient", OWNER, *flags
        )
        keys, patients, owners = (np.array(each, int) for each in found[:3])
        codes = np.array([STATUS_CODES[status] for status in statuses], np.int8)
        self.started = entries.among(patients)
        self.status = entries.spread(patients, codes, np.int8(STATUS_CODES[Status.TO_REVIEW]))
        self.owner = entries.spread(patients, owners, NO_OWNER)
        self.referred, self.brought_back, self.do_not_contact = (
            entries.among(patients[np.array(each, bool)]) for each in found[3:]
        )
        self._tasks = TaskColumns.of(self._program, keys, patients)
        self.to_hand_over = self._disown(owners[_is_among(codes, OPEN)])

    def _disown(self, open_owners: IntArray) -> set[int]:
        """Take former care managers off their work, and give its patients. It is seldom any."""
        managers = [NO_OWNER, *manager_keys(self._program)]
        is_left = ~np.isin(self._tasks.owner, managers)
        if not is_left.any() and np.isin(open_owners, managers).all():
            return set()
        left = set(Enrollment.objects.to_hand_over(self._program).values_list("patient", flat=True))
        self.owner[self._entries.among(left)] = self._tasks.owner[is_left] = NO_OWNER
        return left.union(self._tasks.patient[is_left].tolist())

    def having(self, *statuses: str) -> BoolArray:
        return _is_among(self.status, statuses)

    def with_tasks_of(self, owners: set[int]) -> BoolArray:
        return self._entries.among(self._tasks.patient[np.isin(self._tasks.owner, list(owners))])

    def due_for(self, owners: set[int]) -> BoolArray:
        """Who has a task that is due, and is one of these people's or nobody's."""
        patient, owner, due = self._tasks
        is_theirs = np.isin(owner, [NO_OWNER, *owners])
        return self._entries.among(patient[is_theirs & (due <= _days([timezone.localdate()]))])

    def mentioning(self, word: str) -> BoolArray:
        return self._entries.among(Enrollment.objects.mentioning(self._program, word))

    def with_events(self) -> BoolArray:
        return self._entries.among(self._events[0])

    def events_by_kind(self) -> Counter[str]:
        return Counter(self._events[1])

    def soonest_task(self) -> IntArray:
        return self._least(self._tasks.patient, self._tasks.due)

    def gravest_event(self) -> IntArray:
        """0 for a death, and so on down `NOUNS` to any other event. NEVER without an open one."""
        (patients, kinds), places = self._events, {kind: at for at, kind in enumerate(NOUNS)}
        return self._least(
            patients, np.array([places.get(each, len(NOUNS)) for each in kinds], int)
        )

    def last_contact(self) -> IntArray:
        reached = self._enrollments.exclude(last_contact=None)
        patients, days = select_columns(reached, "patient", "last_contact")
        return self._least(patients, _days(days))

    @cached_property
    def _events(self) -> list[list[Any]]:
        return select_columns(Event.objects.open().filter(program=self._program), "patient", "kind")

    def _least(self, patients: Iterable[int], values: IntArray) -> IntArray:
        """By row, the least of the patient's values."""
        least = pd.Series(values).groupby(np.fromiter(patients, int)).min()
        return self._entries.spread(least.index.to_numpy(), least.to_numpy(), NEVER)


def _is_among(codes: IntArray, statuses: Collection[str]) -> BoolArray:
    return np.isin(codes, [STATUS_CODES[status] for status in statuses], kind="sort")


def _days(days: Sequence[date | str]) -> IntArray:
    return np.array(days, "datetime64[D]").astype(int)
