"""A worklist as arrays, a row per entry in order of rank, so that any query is a few passes.

Entries never change, so each process keeps them. Enrollments are few, and are read every time.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import Case, F, IntegerField, Min, Q, When
from django.db.models.functions import Cast
from django.utils import timezone

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.caching import cached
from care.models import Enrollment, Entry, Event, Task, Worklist
from care.models.events import NOUNS
from care.workflow import Status
from care.worklist.facets import Facets

STATUS_CODES = {status.value: code for code, status in enumerate(Status)}
NO_OWNER = 0
NEVER = date.max.toordinal()
WORKLISTS_CACHED = 4
PATIENT = "enrollment__patient"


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

    def mentioning(self, word: str) -> BoolArray:
        return _containing(self.search, word)

    def among(self, patients: Iterable[int]) -> BoolArray:
        return self.spread(patients, True, False)

    def spread(self, patients: Iterable[int], values: Any, otherwise: Any) -> Any:
        """By row, these patients' values. Only they are looked up, as they are few."""
        by_row = np.full(len(self.patients) + 1, otherwise)  # The last is for those with no row.
        by_row[self.patients.get_indexer(pd.Index(np.fromiter(patients, int)))] = values
        return by_row[:-1]

    def in_group(self, group: str) -> BoolArray:
        return _containing(self.groups, f"|{group}|")


@cached(WORKLISTS_CACHED)
def _entry_columns(
    worklist: Worklist, went_live_at: datetime | None, unranked: int
) -> EntryColumns:
    """Load a worklist's entries. The last two arguments only key the cache."""
    fields = ["pk", "patient", "exclusion", "name", "search", "groups"]
    ranked = Entry.objects.filter(worklist=worklist).order_by(F("rank").asc(nulls_last=True), "pk")
    frame = pd.DataFrame(ranked.values_list(*fields), columns=fields)
    names, search, groups = (pa.array(frame[name], pa.large_string()) for name in fields[3:])
    by_name = pc.rank(pc.utf8_lower(names), tiebreaker="dense").to_numpy().astype(int)
    keys, patients = pd.Index(frame["pk"]), pd.Index(frame["patient"])
    excluded, facets = frame["exclusion"].to_numpy() != "", Facets.of(worklist, len(frame))
    return EntryColumns(keys, patients, by_name, search, groups, excluded, facets)


def _containing(texts: pa.Array, part: str) -> BoolArray:
    return np.asarray(pc.match_substring(texts, part), bool)


class WorkColumns:
    """Each row's enrollment, tasks and events as they are now. A date is an ordinal.

    `to_hand_over` has the patients with work of former care managers, which counts as nobody's.
    """

    def __init__(self, worklist: Worklist, entries: EntryColumns) -> None:
        self._entries, self._program = entries, worklist.program_id
        self._enrollments = Enrollment.objects.started(self._program)
        self._tasks = Task.objects.filter(enrollment__program=self._program).order_by()
        self._events = Event.objects.open().filter(program=self._program).order_by()
        left = set(Enrollment.objects.to_hand_over(self._program).values_list("patient", flat=True))
        self._left_tasks = Task.objects.to_hand_over(self._program).order_by()
        self.to_hand_over = left.union(self._left_tasks.values_list(PATIENT, flat=True))
        # As numbers, these skip a conversion that takes as long as the query.
        ways_in = (Cast(name, IntegerField()) for name in ("referred", "brought_back"))
        fields = self._enrollments.values_list("patient", "status", "owner", *ways_in)
        own = [
            (key, STATUS_CODES[status], owner if owner and key not in left else NO_OWNER, *added)
            for key, status, owner, *added in fields
        ]
        # The last line is for those with no enrollment.
        table = np.array([*own, (0, STATUS_CODES[Status.TO_REVIEW], NO_OWNER, 0, 0)])
        line = entries.spread(table[:-1, 0], np.arange(len(own)), -1)
        self.started = line >= 0
        self.status, self.owner = (column[line] for column in table.T[1:3])
        self.referred, self.brought_back = (column[line] for column in table.T[3:].astype(bool))

    def having(self, *statuses: str) -> BoolArray:
        return np.array([status in statuses for status in STATUS_CODES])[self.status]

    def do_not_contact(self) -> BoolArray:
        refusing = self._enrollments.filter(contacts__do_not_contact=True)
        return self._entries.among(refusing.values_list("patient", flat=True))

    def with_tasks_of(self, owners: set[int]) -> BoolArray:
        theirs = self._tasks.filter(owner__in=owners)
        return self._entries.among(theirs.values_list(PATIENT, flat=True))

    def due_for(self, owners: set[int]) -> BoolArray:
        """Who has a task that is due, and is one of these people's or nobody's."""
        theirs = self._tasks.filter(Q(owner__in=owners) | Q(owner=None)) | self._left_tasks
        due = theirs.filter(due__lte=timezone.localdate())
        return self._entries.among(due.values_list(PATIENT, flat=True))

    def mentioning(self, word: str) -> BoolArray:
        return self._entries.among(Enrollment.objects.mentioning(self._program, word))

    def with_events(self) -> BoolArray:
        return self._entries.among(self._events.values_list("patient", flat=True))

    def soonest_task(self) -> IntArray:
        return self._days(self._tasks.values_list(PATIENT).annotate(Min("due")))

    def gravest_event(self) -> IntArray:
        """0 for a death, and so on down `NOUNS` to any other event. NEVER without an open one."""
        places = [When(kind=kind, then=place) for place, kind in enumerate(NOUNS)]
        gravest = Min(Case(*places, default=len(NOUNS)))
        return self._by_row(dict(self._events.values_list("patient").annotate(place=gravest)))

    def last_contact(self) -> IntArray:
        reached = self._enrollments.exclude(last_contact=None)
        return self._days(reached.values_list("patient", "last_contact"))

    def _days(self, pairs: Iterable[Any]) -> IntArray:
        return self._by_row({patient: day.toordinal() for patient, day in pairs})

    def _by_row(self, of_patient: dict[int, int]) -> IntArray:
        return self._entries.spread(of_patient, list(of_patient.values()), NEVER)
