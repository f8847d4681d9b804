"""The steps of every write to a patient's record: lock, add to the history, and audit."""

from collections.abc import Collection
from datetime import datetime
from itertools import count
from typing import Any

from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.actions.replaying import replay
from care.audit_events import CareEvent
from care.building.live import add_unranked_entries
from care.models import Activity, Enrollment, Entry, Event, Task, Worklist
from care.workflow import Status
from cohorts.models import Patient

CARE_TEAM = (Role.CARE_MANAGER, Role.CLINICIAN)


class Refused(InputError):
    """The patient's present state does not allow this."""


def lock_patient(entry: Entry) -> Program:
    """Make other work on this patient wait for the commit. Returns the program as it is now."""
    return entry.worklist.program.working_on(f"patient {entry.patient_id}")


def lock_enrollment(
    entry: Entry, by: User | audit.Client, role: Role | Collection[Role] = Role.CARE_MANAGER
) -> Enrollment:
    """Check the role, and get or create the enrollment, locked until the commit.

    A client has no role: whoever calls for one has admitted it to the program.
    """
    program = lock_patient(entry)
    held = require_role(by, role, program) if isinstance(by, User) else frozenset()
    enrollment, is_new = enrollment_of(entry.patient, program, entry.flagged_since)
    if Role.CARE_MANAGER in held:
        enrollment.shown_by = entry.worklist_id
    if is_new and (live := Worklist.objects.live(program)) and live != entry.worklist:
        program.working_on("unranked entries")
        live.refresh_from_db(fields=["groups"])
        add_unranked_entries(live)
    return enrollment


def enrollment_of(
    patient: Patient, program: Program, flagged_since: datetime | None
) -> tuple[Enrollment, bool]:
    """The enrollment, ready for a line, and whether it is new. The caller holds the lock."""
    enrollment, is_new = Enrollment.objects.get_or_create(patient=patient, program=program)
    enrollment.program, enrollment.patient = program, patient
    enrollment.listed_at = enrollment.listed_at or flagged_since or timezone.now()
    return enrollment, is_new


def record(
    enrollment: Enrollment,
    kind: Activity.Kind,
    by: User | audit.Client | None,
    *,
    seen: str = "",
    event: CareEvent | None = None,
    **fields: Any,
) -> Activity:
    """Add a line to the history, and work out afresh where the patient stands.

    `seen` is the fingerprint on the user's page. From a page that is out of date, a line that
    would change the status, the owner or a task is refused. A plain note or call is not.
    """
    before, had_died = enrollment.fingerprint, enrollment.has_died
    refusal = _changed_since(enrollment) if seen and seen != before else ""
    fields |= {"client": str(by)} if isinstance(by, audit.Client) else {"by": by}
    activity = enrollment.activities.create(kind=kind, **fields)
    tasks = replay(enrollment, list(enrollment.activities.standing().order_by("id")))
    enrollment.tasks.all().delete()
    Task.objects.bulk_create(tasks)
    if refusal and enrollment.fingerprint != before:
        raise Refused(refusal)
    if kind in Activity.AMENDING and not (enrollment.first_work() or enrollment.plan.exists()):
        enrollment.listed_at = None
    if enrollment.status != Status.ENROLLED:
        enrollment.place = None
    elif enrollment.place is None:
        enrollment.place = _free_place(enrollment.program, even_if_full=had_died)
    enrollment.save()
    if enrollment.shown_by:
        Event.objects.answer(activity, enrollment.shown_by)
    event = event or CareEvent(f"care.{kind}")
    patient = enrollment.patient.key
    audit.record(event, by=by, program=enrollment.program, subject=activity, patient=patient)
    return activity


def strike_out(
    enrollment: Enrollment,
    line: Activity,
    by: User | None,
    *,
    note: str,
    since: datetime | None,
    seen: str = "",
) -> Activity:
    """Correct a line. `since` is when the patient was flagged, if they are."""
    began = enrollment.first_work()
    kind = Activity.Kind.CORRECTION
    correction = record(enrollment, kind, by, seen=seen, corrects_id=line.pk, note=note)
    if (now_begins := enrollment.first_work()) and now_begins != began:
        enrollment.listed_at = min(now_begins, since or now_begins)
        enrollment.save()
    return correction


def require_alive(enrollment: Enrollment) -> None:
    if enrollment.has_died:
        raise Refused("This patient has died.")


def require_contact_allowed(enrollment: Enrollment) -> None:
    if enrollment.contacts.get("do_not_contact"):
        raise Refused("This patient is marked “Do not contact”.")


def check_owner(owner: User, program: Program) -> None:
    if Role.CARE_MANAGER not in owner.roles_in(program):
        raise Refused(f"{owner} is not a care manager in this program.")


def _changed_since(now: Enrollment) -> str:
    steps = f" Next: {'; '.join(map(str, now.steps))}." if now.steps else ""
    return (
        f"This patient has changed since you opened the page. They are now “{now}”, "
        f"with {now.owner or 'no owner'}.{steps} Try again if you still mean to."
    )


def _free_place(program: Program, *, even_if_full: bool) -> int:
    """The lowest free place. A death that was a mistake never costs a patient theirs."""
    program.working_on("places")
    holders = Enrollment.objects.filter(program=program, place__isnull=False)
    taken = set(holders.values_list("place", flat=True))
    if len(taken) >= program.capacity and not even_if_full:
        raise Refused(
            "Every place in the program is taken. Defer the patient until one is free, "
            "or ask an admin to raise the capacity."
        )
    return next(place for place in count(1) if place not in taken)
