"""A worklist as arrays, a row per entry in order of rank, so that any query is a few passes.

Entries never change, so each process keeps them. Enrollments are few, and are read every time.
"""

from dataclasses import dataclass
from datetime import date, datetime
from functools import lru_cache
from threading import Lock
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import F, Min

from asthma_portal.arrays import BoolArray, IntArray
from care.models import Enrollment, Entry, Worklist
from care.workflow import Status

STATUS_CODES = {status.value: code for code, status in enumerate(Status)}
NO_OWNER = 0
NEVER = date.max.toordinal()
WORKLISTS_CACHED = 4


@dataclass(frozen=True, eq=False)
class EntryColumns:
    """A worklist's entries as arrays.

    Unranked entries come last. `by_name` is each row's place in the alphabet.
    """

    keys: IntArray
    patients: pd.Index
    by_name: IntArray
    search: pa.Array
    groups: pa.Array

    @classmethod
    def of(cls, worklist: Worklist) -> "EntryColumns":
        unranked = worklist.entries.filter(rank=None).count()
        with _loading:
            return _entry_columns(worklist.pk, worklist.went_live_at, unranked)

    def mentioning(self, word: str) -> BoolArray:
        return _containing(self.search, word)

    def in_group(self, group: str) -> BoolArray:
        return _containing(self.groups, f"|{group}|")


_loading = Lock()


@lru_cache(WORKLISTS_CACHED)
def _entry_columns(worklist: int, went_live_at: datetime | None, unranked: int) -> EntryColumns:
    """Load a worklist's entries. The last two arguments only key the cache."""
    fields = ["pk", "patient", "name", "search", "groups"]
    ranked = Entry.objects.filter(worklist=worklist).order_by(F("rank").asc(nulls_last=True), "pk")
    frame = pd.DataFrame(ranked.values_list(*fields), columns=fields)
    names, search, groups = (pa.array(frame[name], pa.large_string()) for name in fields[2:])
    by_name = pc.rank(pc.utf8_lower(names), tiebreaker="dense").to_numpy().astype(int)
    return EntryColumns(frame["pk"].to_numpy(), pd.Index(frame["patient"]), by_name, search, groups)


def _containing(texts: pa.Array, part: str) -> BoolArray:
    return np.asarray(pc.match_substring(texts, part), bool)


@dataclass(frozen=True, eq=False)
class WorkColumns:
    """Each row's enrollment: a status's code, an owner's key, and the soonest date as an ordinal.

    `to_hand_over` has the patients of former care managers, who count as having no owner.
    """

    started: BoolArray
    status: IntArray
    owner: IntArray
    referred: BoolArray
    due: IntArray
    to_hand_over: set[int]

    @classmethod
    def of(cls, worklist: Worklist, entries: EntryColumns) -> Self:
        left = set(
            Enrollment.objects.to_hand_over(worklist.program_id).values_list("patient", flat=True)
        )
        started = Enrollment.objects.started(worklist.program_id)
        fields = started.values_list("patient", "status", "owner", "referred", Min("tasks__due"))
        own = [
            (
                patient,
                STATUS_CODES[status],
                owner if owner and patient not in left else NO_OWNER,
                referred,
                _ordinal(due),
            )
            for patient, status, owner, referred, due in fields
        ]
        # The last line is for those with no enrollment, whom the indexer gives -1.
        table = np.array([*own, (0, STATUS_CODES[Status.TO_REVIEW], NO_OWNER, False, NEVER)])
        line = pd.Index(table[:-1, 0]).get_indexer(entries.patients)
        status, owner, referred, due = (column[line] for column in table.T[1:])
        return cls(line >= 0, status, owner, referred == 1, due, left)

    def having(self, *statuses: str) -> BoolArray:
        return np.array([status in statuses for status in STATUS_CODES])[self.status]


def _ordinal(day: date | None) -> int:
    return day.toordinal() if day else NEVER
