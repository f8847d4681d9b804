"""The audit log's tables."""

from collections.abc import Iterable
from hashlib import sha256
from typing import get_args

from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone
from pyroaring import BitMap

from asthma_portal.audit import Client, ClientKind
from asthma_portal.programs.models import Program, User

CLIENT_KINDS = get_args(ClientKind)
NUMBERED_ON_PAGES = ("analysis", "change", "cohort", "job", "release", "site bundle")


class AuditEventManager(models.Manager["AuditEvent"]):
    def of_members(self, program: Program) -> models.QuerySet["AuditEvent"]:
        """Lines about people's accounts, such as sign-ins, while they were its members."""
        theirs = MemberLine.objects.filter(event=models.OuterRef("pk"), program=program)
        return self.filter(models.Exists(theirs), program=None)


class AuditEvent(models.Model):
    """One thing that someone did. Database triggers refuse to change or delete it.

    The subject and the patient are plain values, so the line outlives what it is about.
    """

    at = models.DateTimeField(default=timezone.now)
    program = models.ForeignKey(Program, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    event = models.CharField(max_length=100)
    label = models.CharField(max_length=200)
    subject = models.CharField(max_length=200, blank=True)
    patient = models.UUIDField(null=True, db_index=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    objects = AuditEventManager()

    class Meta:
        ordering = ["-id"]
        indexes = [
            models.Index(fields=["program", "at"], name="audit_by_time"),
            models.Index(fields=["program", "by", "at"], name="audit_by_user"),
            models.Index(fields=["program", "event", "at"], name="audit_by_event"),
        ]

    def __str__(self) -> str:
        return self.label

    @property
    def who(self) -> str:
        """A user's username, or the client that the details name."""
        clients = (Client(k, self.details[k]) for k in CLIENT_KINDS if k in self.details)
        return self.by.username if self.by else str(next(clients, "the server"))

    @property
    def known_subject(self) -> str:
        """The subject, if a page shows its number. The others are kept to join tables by."""
        return self.subject if self.subject.rpartition(" ")[0] in NUMBERED_ON_PAGES else ""

    @property
    def details_in_words(self) -> str:
        return "; ".join(
            f"{name.replace('_', ' ')}: {_words(value)}"
            for name, value in self.details.items()
            if self.by_id or name not in CLIENT_KINDS
        )


def _words(value: object) -> str:
    return (", ".join(map(_words, value)) or "none") if isinstance(value, list) else str(value)


class Listing(models.Model):
    """One of the many patients that a page of a list, or an export, showed."""

    event = models.ForeignKey(AuditEvent, models.PROTECT, related_name="+", db_index=False)
    patient = models.UUIDField(db_index=True)

    def __str__(self) -> str:
        return str(self.patient)


class RosterManager(models.Manager["Roster"]):
    def of(self, program: Program, patients: Iterable[int]) -> "Roster":
        packed = BitMap(patients).serialize()
        fields = {"program": program, "patients": packed}
        return self.get_or_create(digest=sha256(packed).hexdigest(), defaults=fields)[0]

    def having(self, program: Program, patient: int) -> list[int]:
        rosters = self.filter(program=program).values_list("pk", "patients").iterator()
        return [pk for pk, packed in rosters if patient in BitMap.deserialize(bytes(packed))]


class Roster(models.Model):
    """Many patients, packed into about two bytes each. Lines that show the same ones share it."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    patients = models.BinaryField(help_text="Their primary keys, as a roaring bitmap.")

    objects = RosterManager()

    def __str__(self) -> str:
        return f"Roster {self.pk}"


class RosterLine(models.Model):
    """A line that showed a roster's patients."""

    event = models.ForeignKey(AuditEvent, models.PROTECT, related_name="+", db_index=False)
    roster = models.ForeignKey(Roster, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return f"Line {self.event_id}"


class MemberLine(models.Model):
    """A line about an account, such as a sign-in, and a program that it belonged to at the time."""

    event = models.ForeignKey(AuditEvent, models.PROTECT, related_name="+", db_index=False)
    program = models.ForeignKey(Program, models.PROTECT, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["event", "program"], name="member_lines_by_event")]

    def __str__(self) -> str:
        return f"Line {self.event_id}"
