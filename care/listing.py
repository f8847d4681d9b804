"""Which lines of the worklist someone asked for, and in what order."""

from dataclasses import dataclass, field
from functools import cached_property

from django.db import models
from django.db.models import Case, Count, Exists, F, OrderBy, OuterRef, Q, QuerySet, When
from django.db.models.functions import Concat, Lower
from django.utils import timezone

from asthma_portal.programs.models import User
from care.models import Enrollment, Entry, Worklist
from care.names import folded
from care.workflow import OPEN, Status

NOBODY = "nobody"


class View(models.TextChoices):
    FLAGGED = "flagged", "Flagged"
    NEW = "new", "New"
    MINE = "mine", "Mine"
    DUE = "due", "Due today"
    ENROLLED = "enrolled", "Enrolled"
    EVERYONE = "everyone", "Everyone"


SORTS = {
    "rank": F("rank"),
    "name": F("name"),
    "status": Case(
        *(When(patient__enrollment__status=each, then=place) for place, each in enumerate(Status))
    ),
    "owner": Lower(
        Concat(*(f"patient__enrollment__owner__{name}" for name in ("first_name", "username")))
    ),
    "due": F("patient__enrollment__due"),
}
# Few patients have these, so they are sorted apart, and the rest follow by rank.
SORTED_AMONG = {
    "status": ~Q(status=Status.TO_REVIEW),
    "owner": Q(owner__isnull=False),
    "due": Q(due__isnull=False),
}


@dataclass(frozen=True)
class Query:
    """A search looks through everyone, whatever the view. A sort is reversed by a leading "-"."""

    view: str = View.FLAGGED
    search: str = ""
    status: str = ""
    owner: str = ""
    groups: list[str] = field(default_factory=list)
    sort: str = "rank"
    page: int = 1


class Listing:
    """The primary keys of the entries that answer a query, as a sequence to slice."""

    def __init__(self, worklist: Worklist, query: Query, user: User) -> None:
        self.worklist, self.query, self.user = worklist, query, user
        self.enrollments = Enrollment.objects.filter(program=worklist.program_id)

    def __len__(self) -> int:
        return sum(size for _, size in self._parts)

    def __getitem__(self, span: slice) -> list[int]:
        start, stop, _ = span.indices(len(self))
        keys: list[int] = []
        for part, size in self._parts:
            if max(start, 0) < min(stop, size):
                keys += part.values_list("pk", flat=True)[max(start, 0) : min(stop, size)]
            start, stop = start - size, stop - size
        return keys

    def counts(self) -> dict[str, int]:
        """How many patients each view has, before any filter."""
        flagged = Exists(
            self.worklist.entries.filter(patient=OuterRef("patient"), flagged_since__isnull=False)
        )
        ranked = Exists(self.worklist.entries.filter(patient=OuterRef("patient"), rank__gt=0))
        conditions = self._worked_on() | {
            "flagged": Q(flagged),
            "referred_only": Q(~flagged, referred=True),
            "to_review": Q(status=Status.TO_REVIEW),
            "unranked": Q(~ranked),
        }
        counted = {f"n_{name}": Count("pk", filter=each) for name, each in conditions.items()}
        found = {name[2:]: n for name, n in self.enrollments.aggregate(**counted).items()}
        return found | {
            View.FLAGGED: self.worklist.flagged + found["referred_only"],
            View.NEW: self.worklist.flagged - found["flagged"] + found["to_review"],
            View.EVERYONE: self.worklist.size + found["unranked"],
        }

    @cached_property
    def _parts(self) -> list[tuple[QuerySet[Entry], int]]:
        entries = self.worklist.entries.filter(*self._filters())
        name, by_rank = self.query.sort.removeprefix("-"), F("rank").asc(nulls_last=True)
        descending = self.query.sort.startswith("-")
        order = OrderBy(SORTS[name], descending, nulls_last=name == "rank" or None)
        if name not in SORTED_AMONG:
            ties = "pk" if name == "rank" else "-rank" if descending else "rank"
            return [(entries.order_by(order, ties), entries.count())]
        among = self._among(SORTED_AMONG[name])
        first = entries.filter(among).order_by(order, by_rank, "pk")
        sorted_apart = first.count()
        rest = entries.exclude(among).order_by(by_rank, "pk")
        return [(first, sorted_apart), (rest, entries.count() - sorted_apart)]

    def _filters(self) -> list[Q]:
        query = self.query
        filters = [Q(search__contains=word) for word in search_words(query.search)] or [
            self._view()
        ]
        filters += [Q(groups__contains=f"|{group}|") for group in query.groups]
        if query.status == Status.TO_REVIEW:
            filters.append(~self._among(~Q(status=Status.TO_REVIEW)))
        elif query.status:
            filters.append(self._among(Q(status=query.status)))
        if query.owner == NOBODY:
            filters.append(~self._among(Q(owner__isnull=False)))
        elif query.owner:
            filters.append(self._among(Q(owner=query.owner)))
        return filters

    def _view(self) -> Q:
        flagged = Q(rank__lte=self.worklist.flagged)
        match self.query.view:
            case View.FLAGGED:
                return flagged | self._among(Q(referred=True))
            case View.NEW:
                return (flagged & ~self._among(Q())) | self._among(Q(status=Status.TO_REVIEW))
            case View.EVERYONE:
                return Q()
        return self._among(self._worked_on()[self.query.view])

    def _worked_on(self) -> dict[str, Q]:
        mine = Q(owner=self.user)
        return {
            View.MINE: mine & Q(status__in=OPEN),
            View.DUE: Q(due__lte=timezone.localdate()) & (mine | Q(owner__isnull=True)),
            View.ENROLLED: Q(status=Status.ENROLLED),
        }

    def _among(self, condition: Q) -> Q:
        return Q(patient__in=self.enrollments.filter(condition).values("patient"))


def search_words(search: str) -> list[str]:
    """Punctuation alone is searched for as typed, and so finds nobody rather than everybody."""
    return folded(search).split() or search.split()


def lines(keys: list[int]) -> list[Entry]:
    """These entries in this order, each with its patient, enrollment and owner."""
    found = Entry.objects.select_related("patient__enrollment__owner").in_bulk(keys)
    return [found[key] for key in keys if key in found]
