"""What every write to a patient's record does: take its turn, add to the history, be audited."""

from itertools import count
from typing import Any

from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.building.live import keep_listed
from care.events import Event
from care.models import Activity, Enrollment, Entry, Worklist
from care.workflow import Status


class Refused(InputError):
    """The patient's present state does not allow this."""


def open_enrollment(entry: Entry, by: User, role: Role = Role.CARE_MANAGER) -> Enrollment:
    """The patient's enrollment as it is now, which nobody else can change until the commit."""
    program = entry.worklist.program.locked()
    require_role(by, role, program)
    enrollment, is_new = Enrollment.objects.get_or_create(
        patient=entry.patient,
        defaults={"program": program, "listed_at": entry.flagged_since or timezone.now()},
    )
    enrollment.program, enrollment.patient = program, entry.patient
    if is_new and (live := Worklist.objects.live(program)) and live != entry.worklist:
        keep_listed(live)
    return enrollment


def record(enrollment: Enrollment, kind: Activity.Kind, by: User, **fields: Any) -> Activity:
    activity = enrollment.activities.create(kind=kind, by=by, **fields)
    if activity.corrects:
        enrollment.replay()
    else:
        enrollment.apply(activity)
    if enrollment.status != Status.ENROLLED:
        enrollment.place = None
    elif enrollment.place is None:
        enrollment.place = _free_place(enrollment.program)
    enrollment.save()
    event = Event(f"care.{kind}")
    patient = enrollment.patient.key
    audit.record(event, by=by, program=enrollment.program, subject=activity, patient=patient)
    return activity


def _free_place(program: Program) -> int:
    holders = Enrollment.objects.filter(program=program, place__isnull=False)
    taken = set(holders.values_list("place", flat=True))
    if len(taken) >= program.capacity:
        raise Refused(
            "Every place in the program is taken. Defer the patient until one is free, "
            "or ask an admin to raise the capacity."
        )
    return next(place for place in count(1) if place not in taken)
