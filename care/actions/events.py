"""Marking a patient's events as seen."""

from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Role, User
from care.audit_events import CareEvent
from care.models import Entry, Event


@transaction.atomic
def mark_seen(*, entry: Entry, by: User) -> None:
    """Close the events that the entry's worklist showed. Those of a later refresh stay open."""
    program = entry.worklist.program.locked()
    require_role(by, Role.CARE_MANAGER, program)
    shown = Event.objects.open().filter(patient=entry.patient, worklist__lte=entry.worklist_id)
    if not (count := shown.update(closed_at=timezone.now(), closed_by=by)):
        raise InputError("Nothing that this page showed still needs attention.")
    audit.record(
        CareEvent.EVENTS_SEEN, by=by, program=program, patient=entry.patient.key, events=count
    )
