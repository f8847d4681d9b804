"""The steps of every write to a patient's record: lock, add to the history, and audit."""

from copy import copy
from itertools import count
from typing import Any

from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.audit_events import CareEvent
from care.building.live import add_unranked_entries
from care.models import Activity, Enrollment, Entry, Worklist
from care.workflow import Status


class Refused(InputError):
    """The patient's present state does not allow this."""


def lock_enrollment(entry: Entry, by: User, role: Role = Role.CARE_MANAGER) -> Enrollment:
    """Check the role, and get or create the enrollment, locked until the commit."""
    program = entry.worklist.program.locked()
    require_role(by, role, program)
    enrollment, is_new = Enrollment.objects.get_or_create(patient=entry.patient, program=program)
    enrollment.program, enrollment.patient = program, entry.patient
    enrollment.listed_at = enrollment.listed_at or entry.flagged_since or timezone.now()
    if is_new and (live := Worklist.objects.live(program)) and live != entry.worklist:
        add_unranked_entries(live)
    return enrollment


def record(
    enrollment: Enrollment,
    kind: Activity.Kind,
    by: User,
    *,
    seen: str = "",
    event: CareEvent | None = None,
    **fields: Any,
) -> Activity:
    """Add a line to the history, and apply it.

    `seen` is the fingerprint on the user's page. From a page that is out of date, a line that
    would change the status, the owner or a step is refused. A plain note or call is not.
    """
    before = copy(enrollment)
    activity = enrollment.activities.create(kind=kind, by=by, **fields)
    if activity.corrects:
        enrollment.replay()
    else:
        enrollment.apply(activity)
    if seen and before.fingerprint not in (seen, enrollment.fingerprint):
        raise Refused(_changed_since(before))
    if kind in Activity.AMENDING and not (enrollment.first_work() or enrollment.plan.exists()):
        enrollment.listed_at = None
    if enrollment.status != Status.ENROLLED:
        enrollment.place = None
    elif enrollment.place is None:
        enrollment.place = _free_place(enrollment.program)
    enrollment.save()
    event = event or CareEvent(f"care.{kind}")
    patient = enrollment.patient.key
    audit.record(event, by=by, program=enrollment.program, subject=activity, patient=patient)
    return activity


def _changed_since(now: Enrollment) -> str:
    steps = f" Next: {'; '.join(map(str, now.steps))}." if now.steps else ""
    return (
        f"This patient has changed since you opened the page. They are now “{now}”, "
        f"with {now.owner or 'no owner'}.{steps} Try again if you still mean to."
    )


def _free_place(program: Program) -> int:
    holders = Enrollment.objects.filter(program=program, place__isnull=False)
    taken = set(holders.values_list("place", flat=True))
    if len(taken) >= program.capacity:
        raise Refused(
            "Every place in the program is taken. Defer the patient until one is free, "
            "or ask an admin to raise the capacity."
        )
    return next(place for place in count(1) if place not in taken)
