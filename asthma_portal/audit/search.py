"""Narrow a program's audit log by patient, member, words and dates."""

import json
from collections.abc import Iterable
from datetime import date, datetime, time
from functools import reduce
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

    def clean_member(self) -> Q:
        """The lines by or about the user of this name, and those by a client of this name."""
        if not (name := self.cleaned_data["member"]):
            return Q()
        named = reduce(or_, (Q(**{f"details__{kind}": name}) for kind in CLIENT_KINDS))
        if user := User.objects.named(name):
            return named | Q(by=user) | Q(details__member=user.username)
        if not AuditEvent.objects.filter(named, program=self.program).exists():
            raise forms.ValidationError("No one has this username, and no system has used it.")
        return named

    def events(self) -> QuerySet[AuditEvent]:
        """The matching events, newest first. A search that is not valid finds nothing."""
        events = AuditEvent.objects.of(self.program).select_related("by")
        if not self.is_valid():
            return events.none()
        asked = self.cleaned_data
        if key := asked["patient"]:
            seen = AuditEvent.objects.filter(patient=key).order_by().values("pk")
            listed = Listing.objects.filter(patient=key).values("event")
            rosters = Roster.objects.having(self.program, _patients(self.program).get(key=key).pk)
            packed = RosterLine.objects.filter(roster__in=rosters).values("event")
            events = events.filter(pk__in=seen.union(listed, packed))
        events = events.filter(asked["member"])
        if asked["words"]:
            events = _mentioning(events, asked["words"])
        if asked["since"]:
            events = events.filter(at__gte=_moment(asked["since"], time.min))
        if asked["until"]:
            events = events.filter(at__lte=_moment(asked["until"], time.max))
        return events


def _mentioning(events: QuerySet[AuditEvent], words: str) -> QuerySet[AuditEvent]:
    """The events that mention these words.

    A subject must match whole, so that "release 1" does not find release 12.
    """
    about = Q(subject__iexact=words) | Q(subject__istartswith=f"{words} ")
    spelled_out = events.alias(text=Cast("details", TextField()))
    escaped = json.dumps(words)[1:-1]  # As SQLite keeps it.
    in_details = Q(text__icontains=words) | Q(text__icontains=escaped)
    return spelled_out.filter(about | Q(label__icontains=words) | in_details)


def _moment(day: date, at: time) -> datetime:
    """A time on this day, kept within the years that UTC can express."""
    day = min(max(day, date(1970, 1, 1)), date(9998, 12, 31))
    return make_aware(datetime.combine(day, at))
