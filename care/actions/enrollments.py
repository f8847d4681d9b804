"""Moving a patient through the program.

An `entry` is the line that the user had on screen, and `seen` the enrollment's fingerprint there.
"""

from collections.abc import Sequence
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.actions.plans import add_to_plan, remove_from_plan
from care.actions.recording import Refused, lock_enrollment, record
from care.audit_events import CareEvent
from care.models import Activity, Enrollment, Entry
from care.patients.decision_records import decision_records
from care.workflow import CLOSED, NEXT_CALL, OPEN, OTHER, OWNED, REVIEW_REFERRAL, Call, Move, Status

Kind = Activity.Kind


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
    _check_reason(move, reason, note)
    shown = shown or decision_records(entry.worklist, [entry])[0]
    due = due or timezone.localdate() + timedelta(days=move.days)
    with transaction.atomic():
        enrollment = lock_enrollment(entry, by)
        _check_move(enrollment, move, by)
        decision = record(
            enrollment,
            Kind.DECISION,
            by,
            seen=seen,
            event=CareEvent(f"care.{move.name}"),
            status=move.target,
            owner=None if move.target == Status.TO_REVIEW else by,
            reason=reason if move.reasons else "",
            note=note,
            next_step=move.next_step,
            due=due if move.next_step else None,
            release=entry.worklist.release,
            shown=shown,
        )
        if interventions:
            add_to_plan(entry=entry, interventions=interventions, by=by, decision=decision)
    return decision


def refer(*, entry: Entry, by: User, note: str, seen: str = "") -> Activity:
    """Ask the care managers, as a clinician, to look at a patient, flagged or not."""
    shown = decision_records(entry.worklist, [entry])[0]
    with transaction.atomic():
        enrollment = lock_enrollment(entry, by, Role.CLINICIAN)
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
    _check_owner(owner, enrollment.program)
    if enrollment.status not in OPEN:
        raise Refused(f"This patient is “{enrollment.get_status_display()}”. Reopen them first.")
    if enrollment.owner == owner:
        raise Refused(f"This patient is already with {owner}.")
    return record(enrollment, Kind.ASSIGNMENT, by, seen=seen, owner=owner, note=note)


@transaction.atomic
def hand_over(*, program: Program, former: User, owner: User, by: User) -> int:
    """Assign the patients of someone who is no longer a care manager, and say how many."""
    program = program.locked()
    require_role(by, (Role.ADMIN, Role.CARE_MANAGER), program)
    _check_owner(owner, program)
    theirs = Enrollment.objects.to_hand_over(program.pk).filter(owner=former)
    enrollments = list(theirs.select_related("patient", "program"))
    if not enrollments:
        raise Refused(f"{former} has no patients left to hand over.")
    for enrollment in enrollments:
        record(enrollment, Kind.ASSIGNMENT, by, owner=owner, note=f"Handed over from {former}.")
    return len(enrollments)


@transaction.atomic
def record_call(
    *, entry: Entry, result: Call, by: User, note: str = "", due: date | None = None, seen: str = ""
) -> Activity:
    """Record a call. With `due`, another call becomes the next step."""
    enrollment = lock_enrollment(entry, by)
    if enrollment.status not in OWNED:
        raise Refused("Start contacting this patient before recording a call.")
    next_step = NEXT_CALL if due else ""
    return record(
        enrollment, Kind.CALL, by, seen=seen, reason=result, note=note, next_step=next_step, due=due
    )


@transaction.atomic
def add_note(
    *,
    entry: Entry,
    by: User,
    note: str = "",
    next_step: str = "",
    due: date | None = None,
    seen: str = "",
) -> Activity:
    """Add a note, a new next step with its date, or both."""
    if next_step and not due:
        raise Refused("Give the next step a date.")
    if not note and not due:
        raise Refused("Write a note, or give a next step and its date.")
    next_step = next_step or ("Follow up" if due else "")
    return record(
        lock_enrollment(entry, by),
        Kind.NOTE,
        by,
        seen=seen,
        note=note,
        next_step=next_step,
        due=due,
    )


@transaction.atomic
def complete_step(*, entry: Entry, next_step: str, by: User, seen: str = "") -> Activity:
    """Mark one of the patient's steps as done."""
    enrollment = lock_enrollment(entry, by)
    if next_step not in {step.name for step in enrollment.steps}:
        raise Refused("The next step has changed since this page was opened.")
    return record(enrollment, Kind.TASK_DONE, by, seen=seen, reason=next_step)


@transaction.atomic
def correct(*, entry: Entry, activity_id: int, by: User, note: str, seen: str = "") -> Activity:
    """Strike a line out and undo what it did. The line stays in the history."""
    enrollment = lock_enrollment(entry, by)
    history = list(enrollment.activities.with_people())
    if activity_id not in {line.pk for line in correctable(enrollment, history, by)}:
        raise Refused("That line can no longer be corrected. Correct later decisions first.")
    began = enrollment.first_work()
    line = record(enrollment, Kind.CORRECTION, by, seen=seen, corrects_id=activity_id, note=note)
    if (now_begins := enrollment.first_work()) and now_begins != began:
        enrollment.listed_at = min(now_begins, entry.flagged_since or now_begins)
        enrollment.save()
    for item in enrollment.plan.filter(decision=activity_id):
        remove_from_plan(entry=entry, item_id=item.pk, by=by)
    return line


def correctable(enrollment: Enrollment, history: Sequence[Activity], by: User) -> list[Activity]:
    """The lines that a user may correct: their own, or any if the patient is theirs.

    `history` is newest first. Only the latest change of status can go, so that what is left
    follows the transition table.
    """
    standing = [line for line in history if not line.is_corrected]
    earlier_moves = [line for line in standing if line.status][1:]
    return [
        line
        for line in standing
        if line.kind not in Activity.AMENDING
        and line not in earlier_moves
        and by.pk in (line.by_id, enrollment.owner_id)
    ]


def belongs_to_another(enrollment: Enrollment, user: User) -> bool:
    """Whether the patient is open work of another, current care manager."""
    owner = enrollment.owner
    if enrollment.status not in OPEN or owner is None or owner == user:
        return False
    return Role.CARE_MANAGER in owner.roles_in(enrollment.program)


def _check_owner(owner: User, program: Program) -> None:
    if Role.CARE_MANAGER not in owner.roles_in(program):
        raise Refused(f"{owner} is not a care manager in this program.")


def _check_reason(move: Move, reason: str, note: str) -> None:
    if move.reasons and reason not in move.reasons:
        raise Refused("Choose a reason.")
    if move.reasons and reason == OTHER and not note:
        raise Refused("Say in the note what the other reason is.")


def _check_move(enrollment: Enrollment, move: Move, by: User) -> None:
    if belongs_to_another(enrollment, by):
        raise Refused(f"{enrollment.owner} already has this patient. Reassign them to take over.")
    if enrollment.status not in move.sources:
        status = enrollment.get_status_display()
        raise Refused(f"“{move.label}” does not apply to a patient who is “{status}”.")
