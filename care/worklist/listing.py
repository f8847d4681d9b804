"""Which lines of the worklist someone asked for, and in what order."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from django.db import models
from django.db.models import Prefetch, prefetch_related_objects

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.caching import cached_property
from asthma_portal.programs.models import User
from care.models import Cover, DrawPlan, Entry, Event, Task, Worklist
from care.models.draws import Turn
from care.models.names import folded
from care.workflow import OPEN, Status
from care.worklist.columns import NEVER, NO_OWNER, EntryColumns, WorkColumns
from care.worklist.explaining import complete_reasons
from cohorts.models import Patient
from rules.knowledge import Check

NOBODY, EXCLUDED = "nobody", "excluded"
STATUS_LABELS = {**dict(Status.choices), EXCLUDED: "Excluded", "": ""}
SHOWN_STATUSES = list(STATUS_LABELS)
SORTS = ("rank", "name", "status", "owner", "due", "contact", "event")
MOST_ASKED_BY_KEY = 500


class View(models.TextChoices):
    ATTENTION = "attention", "Needs attention"
    FLAGGED = "flagged", "Flagged"
    NEW = "new", "New"
    WAITING = "waiting", "Waiting"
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
    facets: dict[str, str] = field(default_factory=dict)
    sort: str = ""
    page: int = 1

    @property
    def is_of_events(self) -> bool:
        return self.view == View.ATTENTION and not self.search

    @property
    def order(self) -> str:
        """The sort that was chosen, if its column is shown. Otherwise the gravest come first."""
        if self.is_of_events:
            return self.sort or "event"
        return "rank" if self.sort in ("", "event", "-event") else self.sort

    @property
    def is_narrowed(self) -> bool:
        return bool(self.search or self.status or self.owner or self.groups or self.facets)


class WorkStatus(NamedTuple):
    """`status` is blank for a patient who is not on the list, and whom nobody has worked on.

    `draw` is a `Turn`, or blank for a patient who is in no running draw.
    """

    status: str
    checks: list[Check]
    draw: str = ""

    @property
    def label(self) -> str:
        return STATUS_LABELS[self.status]

    @property
    def draw_label(self) -> str:
        return self.draw and Turn(self.draw).label


class WorklistSearch:
    """A worklist as one user sees it now."""

    def __init__(self, worklist: Worklist, user: User) -> None:
        self.worklist, self.user = worklist, user
        self.entries = EntryColumns.of(worklist)
        self.work = WorkColumns(worklist, self.entries)
        self.rows = np.arange(len(self.entries.keys))

    def keys(self, query: Query) -> list[int]:
        """The primary keys of the entries that answer it.

        Ties are in order of rank. A patient whose ID is the whole search comes first. Among the
        flagged by rank, those who wait by the draw come last.
        """
        rows = np.flatnonzero(np.logical_and.reduce(self._filters(query)))
        values, blank = self._sorted_by(query.order.removeprefix("-"))
        direction = -1 if query.order.startswith("-") else 1
        filled = rows[~blank[rows]]
        filled = filled[np.argsort(direction * values[filled], kind="stable")]
        rows = np.r_[filled, rows[blank[rows]]]
        if query.view == View.FLAGGED and query.order == "rank" and not query.search:
            rows = rows[np.argsort(self._waiting[rows], kind="stable")]
        for patient in self._having_id(query.search):
            is_theirs = self.entries.patients.to_numpy()[rows] == patient
            rows = np.r_[rows[is_theirs], rows[~is_theirs]]
        return self.entries.keys[rows].tolist()

    def counts(self) -> dict[str, int]:
        """How many patients each view has, before any filter."""
        return {view: int(np.count_nonzero(rows)) for view, rows in self._views.items()}

    def standings(self, keys: list[int]) -> list[WorkStatus]:
        """What the list says of each of these entries, beyond what is stored with it."""
        rows = self.entries.keys.get_indexer(pd.Index(keys, dtype=int)).tolist()
        checks_of, patients = self.entries.facets.checks_of, self.entries.patients[rows].tolist()
        few = patients if len(patients) <= MOST_ASKED_BY_KEY else None
        turns = self.plan.turns(few) if self.plan else {}
        return [
            WorkStatus(SHOWN_STATUSES[self.statuses[row]], checks_of(row), turns.get(patient, ""))
            for row, patient in zip(rows, patients, strict=True)
        ]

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
    def owners(self) -> set[int]:
        """The user, and those whom they cover for today."""
        return Cover.objects.owners_for(self.worklist.program_id, self.user)

    @cached_property
    def plan(self) -> DrawPlan | None:
        return DrawPlan.objects.running(self.worklist.program_id)

    @cached_property
    def _waiting(self) -> BoolArray:
        waiting = self.plan.waiting().values_list("patient", flat=True) if self.plan else ()
        return self.entries.among(waiting)

    @cached_property
    def _offered(self) -> BoolArray:
        """Who is on the list: the flagged, and those whom a check, a visit or a clinician added."""
        work, entries = self.work, self.entries
        added = entries.urgent | (work.brought_back & ~entries.excluded)
        return (self.rows < self.worklist.flagged) | added | work.referred

    @cached_property
    def statuses(self) -> IntArray:
        """Each row's place in `SHOWN_STATUSES`."""
        work, blank, excluded = self.work, *map(SHOWN_STATUSES.index, ("", EXCLUDED))
        is_aside = self.entries.excluded & work.having(Status.TO_REVIEW) & ~work.referred
        listed = np.where(self._offered | work.started, work.status, blank)
        return np.where(is_aside, excluded, listed)

    def _showing(self, status: str) -> BoolArray:
        return np.equal(self.statuses, SHOWN_STATUSES.index(status))

    @cached_property
    def _views(self) -> dict[str, BoolArray]:
        work, owners = self.work, self.owners
        mine = np.isin(work.owner, list(owners)) & work.having(*OPEN)
        return {
            View.ATTENTION: work.with_events(),
            View.FLAGGED: self._offered & ~work.having(Status.DIED),
            View.NEW: self._showing(Status.TO_REVIEW) & ~work.do_not_contact & ~self._waiting,
            View.WAITING: self._offered & self._waiting,
            View.MINE: mine | work.with_tasks_of(owners),
            View.DUE: work.due_for(owners),
            View.ENROLLED: work.having(Status.ENROLLED),
            View.EVERYONE: np.ones(len(self.rows), bool),
        }

    def _filters(self, query: Query) -> list[BoolArray]:
        entries, work = self.entries, self.work
        words, found = search_words(query.search), np.ones(len(self.rows), bool)
        for word in words:
            found &= entries.mentioning(word, found) | work.mentioning(word)
        filters = [found if words else self._views[query.view]]
        filters += map(entries.in_group, query.groups)
        filters += (entries.facets.filters[name][value] for name, value in query.facets.items())
        if query.status:
            filters.append(self._showing(query.status))
        if query.owner:
            filters.append(work.owner == (NO_OWNER if query.owner == NOBODY else int(query.owner)))
        return filters

    def _sorted_by(self, name: str) -> tuple[IntArray, BoolArray]:
        """Each row's value, and whether it has none. Those rows come last, either way."""
        work, none = self.work, np.zeros(len(self.rows), bool)
        reads = {
            "due": work.soonest_task,
            "contact": work.last_contact,
            "event": work.gravest_event,
        }
        match name:
            case "name":
                return self.entries.by_name, none
            case "status":
                return work.status, work.having(Status.TO_REVIEW)
            case "owner":
                return self._owners_in_order(), work.owner == NO_OWNER
            case "due" | "contact" | "event":
                values = reads[name]()
                return values, values == NEVER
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
    """These entries in this order, each with its patient's enrollment, tasks and `open_events`."""
    found = Entry.objects.select_related("patient__enrollment__owner").in_bulk(keys)
    entries = [found[key] for key in keys if key in found]
    # Without the program, SQLite passes over the index of open events.
    events = Event.objects.open().filter(program__in={each.patient.program_id for each in entries})
    prefetch_related_objects(
        entries,
        Prefetch("patient__enrollment__tasks", Task.objects.select_related("owner")),
        Prefetch("patient__events", events, to_attr="open_events"),
    )
    complete_reasons(entries)
    return entries
