"""Moving a patient through the program.

An `entry` is the line that the user had on screen, and `seen` the enrollment's fingerprint there.
"""

from collections.abc import Collection, Sequence
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.audit import Client
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.actions.plans import add_to_plan, remove_from_plan
from care.actions.recording import (
    CARE_TEAM,
    Refused,
    check_owner,
    lock_enrollment,
    record,
    require_alive,
    require_contact_allowed,
    strike_out,
)
from care.actions.tasks import move_task
from care.audit_events import CareEvent
from care.models import Activity, Cover, Draw, Enrollment, Entry, Task
from care.models.draws import Turn
from care.patients.decision_records import decision_records
from care.workflow import CLOSED, OPEN, OTHER, OWNED, REVIEW_REFERRAL, Move, Status

Kind = Activity.Kind
TAKEN = "Taken while waiting"


def decide(
    *,
    entry: Entry,
    move: Move,
    by: User,
    reason: str = "",
    note: str = "",
    due: date | None = None,
    interventions: Sequence[str] = (),
    shown: bytes | None = None,
    seen: str = "",
) -> Activity:
    """Make one move of the transition table. `shown` is its decision record, if already made."""
    _check_reason(move.reasons_in(entry.worklist.program), reason, note)
    reason = reason if move.reasons else ""
    target = move.target_for(reason)
    shown = shown or decision_records(entry.worklist, [entry])[0]
    due = due or timezone.localdate() + timedelta(days=move.days)
    with transaction.atomic():
        enrollment = lock_enrollment(entry, by)
        _check_move(enrollment, move, by)
        if target in OWNED and _take_if_waiting(enrollment, by, note):
            reason = reason or TAKEN
        owner = _other_owner(enrollment, by) or by
        decision = record(
            enrollment,
            Kind.DECISION,
            by,
            seen=seen,
            event=CareEvent.DIED if target == Status.DIED else CareEvent(f"care.{move.name}"),
            status=target,
            owner=None if target == Status.TO_REVIEW else owner,
            reason=reason,
            note=note,
            next_step=move.next_step,
            due=due if move.next_step else None,
            release=entry.worklist.release,
            shown=shown,
        )
        if interventions:
            add_to_plan(entry=entry, interventions=interventions, by=by, decision=decision)
    return decision


def refer(*, entry: Entry, by: User | Client, note: str, seen: str = "") -> Activity:
    """Ask the care managers, as a clinician or a client, to look at a patient, flagged or not."""
    shown = decision_records(entry.worklist, [entry])[0]
    with transaction.atomic():
        enrollment = lock_enrollment(entry, by, Role.CLINICIAN)
        require_alive(enrollment)
        if enrollment.status == Status.ENROLLED:
            raise Refused("This patient is already enrolled.")
        return record(
            enrollment,
            Kind.REFERRAL,
            by,
            seen=seen,
            status=Status.TO_REVIEW if enrollment.status in CLOSED else "",
            note=note,
            next_step=REVIEW_REFERRAL,
            due=timezone.localdate(),
            release=entry.worklist.release,
            shown=shown,
        )


@transaction.atomic
def assign(*, entry: Entry, owner: User, by: User, note: str = "", seen: str = "") -> Activity:
    """Give an open patient to a care manager."""
    enrollment = lock_enrollment(entry, by)
    check_owner(owner, enrollment.program)
    require_alive(enrollment)
    if enrollment.status not in OPEN:
        raise Refused(f"This patient is “{enrollment.get_status_display()}”. Reopen them first.")
    if enrollment.owner == owner:
        raise Refused(f"This patient is already with {owner}.")
    reason = TAKEN if _take_if_waiting(enrollment, by, note) else ""
    return record(enrollment, Kind.ASSIGNMENT, by, seen=seen, owner=owner, reason=reason, note=note)


@transaction.atomic
def hand_over(*, program: Program, former: User, owner: User, by: User) -> int:
    """Assign a former care manager's patients and tasks, and say of how many patients."""
    program = program.locked()
    require_role(by, (Role.ADMIN, Role.CARE_MANAGER), program)
    check_owner(owner, program)
    note = f"Handed over from {former}."
    theirs = Enrollment.objects.to_hand_over(program.pk).filter(owner=former)
    enrollments = set(theirs.select_related("patient", "program"))
    for enrollment in enrollments:
        record(enrollment, Kind.ASSIGNMENT, by, owner=owner, note=note)
    for task in Task.objects.to_hand_over(program.pk).filter(owner=former):
        move_task(task.enrollment, task, by, task_owner=owner, note=note)
        enrollments.add(task.enrollment)
    if not enrollments:
        raise Refused(f"{former} has no patients left to hand over.")
    return len(enrollments)


@transaction.atomic
def record_death(
    *, entry: Entry, by: User, dated: date | None = None, note: str = "", seen: str = ""
) -> Activity:
    """Record that a patient has died, whoever has them. It frees the place and ends every task."""
    enrollment = lock_enrollment(entry, by, CARE_TEAM)
    require_alive(enrollment)
    return record(enrollment, Kind.DEATH, by, seen=seen, status=Status.DIED, dated=dated, note=note)


@transaction.atomic
def correct(*, entry: Entry, activity_id: int, by: User, note: str, seen: str = "") -> Activity:
    """Strike a line out and undo what it did. The line stays in the history."""
    enrollment = lock_enrollment(entry, by, CARE_TEAM)
    history = list(enrollment.activities.with_people())
    allowed = correctable(enrollment, history, by, by.roles_in(enrollment.program))
    line = next((line for line in allowed if line.pk == activity_id), None)
    if line is None:
        raise Refused("That line can no longer be corrected. Correct later decisions first.")
    correction = strike_out(enrollment, line, by, note=note, since=entry.flagged_since, seen=seen)
    for item in enrollment.plan.filter(decision=activity_id):
        remove_from_plan(entry=entry, item_id=item.pk, by=by)
    return correction


def correctable(
    enrollment: Enrollment, history: Sequence[Activity], by: User, roles: Collection[Role]
) -> list[Activity]:
    """The lines that a user may correct: a death, their own, or any if the patient is theirs.

    `history` is newest first. Only the latest change of status can go, so that what is left
    follows the transition table.
    """
    standing = [line for line in history if not line.is_corrected]
    earlier_moves = [line for line in standing if line.status][1:]
    lines = [
        line
        for line in standing
        if line.kind not in Activity.AMENDING and line not in earlier_moves
    ]
    if Role.CARE_MANAGER not in roles:
        lines = [line for line in lines if line.kind != Kind.DECISION and line.by_id == by.pk]
    return [
        line
        for line in lines
        if line.status == Status.DIED or by.pk in (line.by_id, enrollment.owner_id)
    ]


def belongs_to_another(enrollment: Enrollment, user: User) -> bool:
    """Whether the patient is open work of another care manager, whom the user does not cover."""
    owner = _other_owner(enrollment, user)
    return owner is not None and owner.pk not in Cover.objects.owners_for(
        enrollment.program_id, user
    )


def _other_owner(enrollment: Enrollment, user: User) -> User | None:
    """The owner of an open patient, if that is someone else who is still a care manager."""
    owner = enrollment.owner
    if enrollment.status not in OPEN or owner is None or owner == user:
        return None
    return owner if Role.CARE_MANAGER in owner.roles_in(enrollment.program) else None


def _take_if_waiting(enrollment: Enrollment, by: User, note: str) -> bool:
    """Whether the patient waits by the draw. If so, taking them needs a reason, and is audited."""
    patient = enrollment.patient
    if Draw.objects.turn_of(patient) != Turn.WAITING:
        return False
    if not note.strip():
        raise Refused("This patient is waiting by the draw. To take them now, say why in the note.")
    audit.record(CareEvent.WAITING_TAKEN, by=by, program=enrollment.program, patient=patient.key)
    return True


def _check_reason(reasons: Sequence[str], reason: str, note: str) -> None:
    if reasons and reason not in reasons:
        raise Refused("Choose a reason.")
    if reasons and reason == OTHER and not note:
        raise Refused("Say in the note what the other reason is.")


def _check_move(enrollment: Enrollment, move: Move, by: User) -> None:
    require_alive(enrollment)
    if move.target == Status.CONTACTING:
        require_contact_allowed(enrollment)
    if belongs_to_another(enrollment, by):
        raise Refused(f"{enrollment.owner} already has this patient. Reassign them to take over.")
    if enrollment.status not in move.sources:
        status = enrollment.get_status_display()
        raise Refused(f"“{move.label}” does not apply to a patient who is “{status}”.")
