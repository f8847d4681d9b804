"""The append-only record of who saw and who changed what."""

from collections.abc import Iterable
from typing import TYPE_CHECKING
from uuid import UUID

if TYPE_CHECKING:
    from django.db.models import Model, TextChoices

    from asthma_portal.programs.models import Program, User


def record(
    event: "TextChoices",
    *,
    by: "User | None",
    program: "Program | None",
    subject: "Model | None" = None,
    patient: UUID | None = None,
    listed: Iterable[UUID] = (),
    **details: object,
) -> None:
    """Add one line to the log, in the caller's transaction.

    An event's label is what the user did: "Published a release". `patient` is the opaque key,
    and `listed` holds the keys of all whom a list showed.
    Details are JSON values, and hold no patient data.
    """
    from asthma_portal.audit.models import AuditEvent, Listing

    line = AuditEvent.objects.create(
        program=program,
        by=by,
        event=event.value,
        label=event.label,
        subject=f"{subject._meta.verbose_name} {subject.pk}" if subject else "",
        patient=patient,
        details=details,
    )
    Listing.objects.bulk_create(Listing(event_id=line.pk, patient=key) for key in listed)
