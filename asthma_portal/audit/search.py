"""Narrow a program's audit log by patient, member, words and dates."""

import json
from collections.abc import Iterable
from datetime import date, datetime, time
from functools import reduce
from heapq import nlargest
from itertools import product
from operator import or_
from typing import Any
from uuid import UUID

from django import forms
from django.apps import apps
from django.conf import settings
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.timezone import make_aware

from asthma_portal.audit.models import CLIENT_KINDS, AuditEvent, Listing, Roster, RosterLine
from asthma_portal.programs.models import Program, User

# The events that are about a member, and the details that give the username.
ABOUT_A_MEMBER = {
    "programs.account_created": ("member",),
    "programs.roles_set": ("member",),
    "programs.renamed": ("member",),
    "programs.sign_in_reset": ("member",),
    "care.cover_arranged": ("away", "covered_by"),
    "care.cover_ended": ("away", "covered_by"),
}


def patient_ids(program: Program, keys: Iterable[UUID | None]) -> dict[UUID, str]:
    return dict(_patients(program).filter(key__in=keys).values_list("key", "record_number"))


def _patients(program: Program) -> QuerySet[Any]:
    return apps.get_model(settings.AUDIT_PATIENT_MODEL).objects.filter(program=program)


def _day(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class AuditSearchForm(forms.Form):
    patient = forms.CharField(label="Patient ID", required=False)
    member = forms.CharField(label="Username or system", required=False)
    words = forms.CharField(
        label="What",
        required=False,
        max_length=200,
        widget=forms.TextInput({"placeholder": "published, release 2, …"}),
    )
    since = _day("From")
    until = _day("To")

    def __init__(self, data: Any, program: Program) -> None:
        super().__init__(data)
        self.program = program

    def clean_patient(self) -> UUID | None:
        if not (record_number := self.cleaned_data["patient"]):
            return None
        if patient := _patients(self.program).filter(record_number=record_number).first():
            return UUID(str(patient.key))
        raise forms.ValidationError("No patient has this ID.")

    def clean_member(self) -> list[Q]:
        """The lines by a user of this name, those about them, and those by a client of the name."""
        if not (name := self.cleaned_data["member"]):
            return [Q()]
        by_client = Q(by=None) & _naming(name, CLIENT_KINDS)
        if user := User.objects.named(name):
            about = (
                Q(event=event) & _naming(user.username, details)
                for event, details in ABOUT_A_MEMBER.items()
            )
            return [Q(by=user), *about, by_client]
        if not AuditEvent.objects.filter(by_client, program=self.program).exists():
            raise forms.ValidationError("No one has this username, and no system has used it.")
        return [by_client]

    def latest(self, count: int, before: AuditEvent | None = None) -> list[AuditEvent]:
        """The newest events that match, or those before one. An invalid search finds nothing.

        Each alternative is a query of its own, which reads one index in order and stops early.
        With an OR between them, or a count of them, the database would read the whole log.
        """
        if not self.is_valid():
            return []
        period = self._period(before)
        found: set[tuple[datetime, int]] = set()
        for scope, who in product(self._scopes(), self.cleaned_data["member"]):
            events = _mentioning(scope.filter(period, who), self.cleaned_data["words"])
            found.update(events.order_by("-at", "-pk").values_list("at", "pk")[:count])
        shown = AuditEvent.objects.filter(pk__in=[pk for _, pk in nlargest(count, found)])
        return list(shown.select_related("by").order_by("-at", "-pk"))

    def _scopes(self) -> list[QuerySet[AuditEvent]]:
        """A patient is in one program. If that were named too, SQLite would read all its lines."""
        events = AuditEvent.objects
        if not (key := self.cleaned_data["patient"]):
            return [events.filter(program=self.program), events.of_members(self.program)]
        seen = events.filter(patient=key).order_by().values("pk")
        listed = Listing.objects.filter(patient=key).values("event")
        rosters = Roster.objects.having(self.program, _patients(self.program).get(key=key).pk)
        packed = RosterLine.objects.filter(roster__in=rosters).values("event")
        return [events.filter(pk__in=seen.union(listed, packed))]

    def _period(self, before: AuditEvent | None) -> Q:
        asked, wanted = self.cleaned_data, Q()
        if asked["since"]:
            wanted &= Q(at__gte=_moment(asked["since"], time.min))
        ends = [_moment(asked["until"], time.max)] if asked["until"] else []
        if before:
            ends.append(before.at)
            wanted &= ~Q(at=before.at, pk__gte=before.pk)
        # Given both ends, SQLite might start reading its index at the later.
        return wanted & Q(at__lte=min(ends)) if ends else wanted


def _naming(name: str, details: Iterable[str]) -> Q:
    return reduce(or_, (Q(**{f"details__{each}": name}) for each in details))


def _mentioning(events: QuerySet[AuditEvent], words: str) -> QuerySet[AuditEvent]:
    """The events that mention these words.

    A subject must match whole, so that "release 1" does not find release 12.
    """
    if not words:
        return events
    about = Q(subject__iexact=words) | Q(subject__istartswith=f"{words} ")
    spelled_out = events.alias(text=Cast("details", TextField()))
    escaped = json.dumps(words)[1:-1]  # As SQLite keeps it.
    in_details = Q(text__icontains=words) | Q(text__icontains=escaped)
    return spelled_out.filter(about | Q(label__icontains=words) | in_details)


def _moment(day: date, at: time) -> datetime:
    """A time on this day, kept within the years that UTC can express."""
    day = min(max(day, date(1970, 1, 1)), date(9998, 12, 31))
    return make_aware(datetime.combine(day, at))
