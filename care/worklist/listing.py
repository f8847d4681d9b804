"""Which lines of the worklist someone asked for, and in what order."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from django.db import models
from django.utils import timezone

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.programs.models import User
from care.models import Entry, Worklist
from care.models.names import folded
from care.workflow import OPEN, Status
from care.worklist.columns import NEVER, NO_OWNER, EntryColumns, WorkColumns
from cohorts.models import Patient

NOBODY = "nobody"
SORTS = ("rank", "name", "status", "owner", "due")


class View(models.TextChoices):
    FLAGGED = "flagged", "Flagged"
    NEW = "new", "New"
    MINE = "mine", "Mine"
    DUE = "due", "Due today"
    ENROLLED = "enrolled", "Enrolled"
    EVERYONE = "everyone", "Everyone"


@dataclass(frozen=True)
class Query:
    """What a user asked the worklist for.

    A search looks through everyone, whatever the view. A sort is reversed by a leading "-".
    """

    view: str = View.FLAGGED
    search: str = ""
    status: str = ""
    owner: str = ""
    groups: list[str] = field(default_factory=list)
    sort: str = "rank"
    page: int = 1


class WorklistSearch:
    """A worklist as one user sees it now."""

    def __init__(self, worklist: Worklist, user: User) -> None:
        self.worklist, self.user = worklist, user
        self.entries = EntryColumns.of(worklist)
        self.work = WorkColumns.of(worklist, self.entries)
        self.rows = np.arange(len(self.entries.keys))

    def keys(self, query: Query) -> list[int]:
        """The primary keys of the entries that answer it.

        Ties are in order of rank. A patient whose ID is the whole search comes first.
        """
        rows = np.flatnonzero(np.logical_and.reduce(self._filters(query)))
        values, blank = self._sorted_by(query.sort.removeprefix("-"))
        direction = -1 if query.sort.startswith("-") else 1
        filled = rows[~blank[rows]]
        filled = filled[np.argsort(direction * values[filled], kind="stable")]
        rows = np.r_[filled, rows[blank[rows]]]
        for patient in self._having_id(query.search):
            is_theirs = self.entries.patients.to_numpy()[rows] == patient
            rows = np.r_[rows[is_theirs], rows[~is_theirs]]
        return self.entries.keys[rows].tolist()

    def counts(self) -> dict[str, int]:
        """How many patients each view has, before any filter."""
        return {view: int(np.count_nonzero(rows)) for view, rows in self._views.items()}

    def _having_id(self, typed: str) -> list[int]:
        """The patients with this ID in either case, and last the one who has it just as typed."""
        if not typed:
            return []
        spellings = {typed, typed.upper(), typed.lower()}
        found = Patient.objects.filter(
            program=self.worklist.program_id, record_number__in=spellings
        )
        return [each.pk for each in sorted(found, key=lambda each: each.record_number == typed)]

    @cached_property
    def _has_a_status(self) -> BoolArray:
        return (self.rows < self.worklist.flagged) | self.work.started

    @cached_property
    def _views(self) -> dict[str, BoolArray]:
        work, flagged = self.work, self.rows < self.worklist.flagged
        mine, due = work.owner == self.user.pk, work.due <= timezone.localdate().toordinal()
        return {
            View.FLAGGED: flagged | work.referred,
            View.NEW: self._has_a_status & work.having(Status.TO_REVIEW),
            View.MINE: mine & work.having(*OPEN),
            View.DUE: due & (mine | (work.owner == NO_OWNER)),
            View.ENROLLED: work.having(Status.ENROLLED),
            View.EVERYONE: np.ones(len(self.rows), bool),
        }

    def _filters(self, query: Query) -> list[BoolArray]:
        words = search_words(query.search)
        filters = [self.entries.mentioning(word) for word in words] or [self._views[query.view]]
        filters += map(self.entries.in_group, query.groups)
        if query.status:
            filters.append(self._has_a_status & self.work.having(query.status))
        if query.owner:
            filters.append(
                self.work.owner == (NO_OWNER if query.owner == NOBODY else int(query.owner))
            )
        return filters

    def _sorted_by(self, name: str) -> tuple[IntArray, BoolArray]:
        """Each row's value, and whether it has none. Those rows come last, either way."""
        work, none = self.work, np.zeros(len(self.rows), bool)
        match name:
            case "name":
                return self.entries.by_name, none
            case "status":
                return work.status, work.having(Status.TO_REVIEW)
            case "owner":
                return self._owners_in_order(), work.owner == NO_OWNER
            case "due":
                return work.due, work.due == NEVER
        return self.rows, self.rows >= self.worklist.size

    def _owners_in_order(self) -> IntArray:
        keys = np.unique(self.work.owner[self.work.started])
        owners = sorted(User.objects.filter(pk__in=keys.tolist()), key=lambda o: str(o).casefold())
        places = np.zeros(keys.max(initial=NO_OWNER) + 1, int)
        places[[owner.pk for owner in owners]] = range(len(owners))
        return places[self.work.owner]


def search_words(search: str) -> list[str]:
    """The folded words of a search. Punctuation alone is kept, and so finds nobody."""
    return list(dict.fromkeys(folded(search).split() or search.split()))


def entries_by_key(keys: list[int]) -> list[Entry]:
    """These entries in this order, each with its patient, enrollment and owner."""
    found = (
        Entry.objects.select_related("patient__enrollment__owner")
        .prefetch_related("patient__enrollment__tasks")
        .in_bulk(keys)
    )
    return [found[key] for key in keys if key in found]
