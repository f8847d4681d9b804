"""The append-only record of who saw and who changed what."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal
from uuid import UUID

if TYPE_CHECKING:
    from django.db.models import Model, TextChoices

    from asthma_portal.programs.models import Program, User


ClientKind = Literal["token", "EHR"]


@dataclass(frozen=True)
class Client:
    """Another system, which acts under a name that an admin gave it. `user` is one of its own."""

    kind: ClientKind
    name: str
    user: str = ""

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})"


def record(
    event: "TextChoices",
    *,
    by: "User | Client | None",
    program: "Program | None",
    subject: "Model | None" = None,
    account: "User | None" = None,
    patient: UUID | None = None,
    listed: Iterable[UUID] = (),
    roster: Collection[int] = (),
    **details: object,
) -> None:
    """Add one line to the log, in the caller's transaction.

    An event's label is what the user did: "Published a release". `patient` is the opaque key,
    and `listed` holds the keys of all whom a list showed. A long list is kept far smaller as a
    `roster` of their primary keys.
    A line without a program is about an account, by default that of `by`, and shows in the
    programs that the account now belongs to.
    Details are JSON values, and hold no patient data.
    """
    from asthma_portal.audit.models import AuditEvent, Listing, MemberLine, Roster, RosterLine

    if isinstance(by, Client):
        details |= {by.kind: by.name} | ({"its_user": by.user} if by.user else {})
        by = None
    line = AuditEvent.objects.create(
        program=program,
        by=by,
        event=event.value,
        label=event.label,
        subject=_name(subject) if subject else "",
        patient=patient,
        details=details,
    )
    Listing.objects.bulk_create([Listing(event_id=line.pk, patient=key) for key in listed])
    if program and roster:
        RosterLine.objects.create(event=line, roster=Roster.objects.of(program, roster))
    if program is None and (member := account or by):
        programs = set(member.memberships.values_list("program", flat=True))
        MemberLine.objects.bulk_create(MemberLine(event=line, program_id=pk) for pk in programs)


def _name(subject: "Model") -> str:
    """A model that users know by a number other than its key has an `audit_name`."""
    return getattr(subject, "audit_name", f"{subject._meta.verbose_name} {subject.pk}")
