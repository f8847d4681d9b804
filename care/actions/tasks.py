"""Calls, notes, scores and tasks: the work between one decision and the next."""

from datetime import date
from typing import Any

from django.db import transaction

from asthma_portal.programs.models import User
from care.actions.recording import (
    CARE_TEAM,
    Refused,
    check_owner,
    lock_enrollment,
    record,
    require_alive,
    require_contact_allowed,
)
from care.models import Activity, Enrollment, Entry, Task
from care.workflow import CONTROL_TESTS, NEXT_CALL, OWNED, Call

Kind = Activity.Kind


@transaction.atomic
def record_call(
    *,
    entry: Entry,
    result: Call,
    by: User,
    note: str = "",
    due: date | None = None,
    dated: date | None = None,
    minutes: int | None = None,
    seen: str = "",
) -> Activity:
    """Record a call, made today or on the day `dated`. With `due`, ask for another."""
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    if enrollment.status not in OWNED:
        raise Refused("Start contacting this patient before recording a call.")
    if due:
        require_contact_allowed(enrollment)
    phone = enrollment.contacts_given(entry.details).phone
    return record(
        enrollment,
        Kind.CALL,
        by,
        seen=seen,
        reason=result,
        note=note,
        next_step=NEXT_CALL if due else "",
        due=due,
        dated=dated,
        minutes=minutes,
        contacts={"phone": phone} if phone and result == Call.WRONG_NUMBER else {},
    )


@transaction.atomic
def add_note(*, entry: Entry, by: User, note: str, seen: str = "") -> Activity:
    """Add a note, as a care manager or a clinician."""
    return record(lock_enrollment(entry, by, CARE_TEAM), Kind.NOTE, by, seen=seen, note=note)


@transaction.atomic
def record_score(
    *,
    entry: Entry,
    test: str,
    score: int,
    by: User,
    dated: date | None = None,
    note: str = "",
    seen: str = "",
) -> Activity:
    """Record the total of a control test, taken today or on the day `dated`."""
    if score not in (totals := CONTROL_TESTS[test]):
        raise Refused(f"A total on the {test} is from {totals[0]} to {totals[-1]}.")
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    return record(
        enrollment, Kind.SCORE, by, seen=seen, reason=test, score=score, dated=dated, note=note
    )


@transaction.atomic
def add_task(
    *,
    entry: Entry,
    name: str,
    due: date,
    by: User,
    owner: User | None = None,
    note: str = "",
    seen: str = "",
) -> Activity:
    """Add a task beside the patient's others. With no `owner`, it is for whoever has them."""
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    if owner:
        check_owner(owner, enrollment.program)
    return record(
        enrollment, Kind.TASK, by, seen=seen, note=note, next_step=name, due=due, task_owner=owner
    )


@transaction.atomic
def change_task(
    *,
    entry: Entry,
    task_id: int,
    by: User,
    due: date | None = None,
    owner: User | None = None,
    note: str = "",
    seen: str = "",
) -> Activity:
    """Give a task another date, another owner, or both."""
    enrollment = lock_enrollment(entry, by)
    task = _open_task(enrollment, task_id)
    if owner:
        check_owner(owner, enrollment.program)
    if due in (None, task.due) and owner in (None, task.owner):
        raise Refused("Choose another date or another care manager.")
    return move_task(enrollment, task, by, seen=seen, due=due, task_owner=owner, note=note)


def move_task(enrollment: Enrollment, task: Task, by: User, **fields: Any) -> Activity:
    """Write the line that changes a task. The caller holds the lock."""
    return record(enrollment, Kind.TASK_CHANGED, by, about_id=task.pk, reason=task.name, **fields)


@transaction.atomic
def complete_task(*, entry: Entry, task_id: int, by: User, seen: str = "") -> Activity:
    """Mark one of the patient's tasks as done."""
    enrollment = lock_enrollment(entry, by)
    task = _open_task(enrollment, task_id)
    return record(enrollment, Kind.TASK_DONE, by, seen=seen, about_id=task.pk, reason=task.name)


def _open_task(enrollment: Enrollment, task_id: int) -> Task:
    if task := next((task for task in enrollment.steps if task.pk == task_id), None):
        return task
    raise Refused("That task is no longer open.")
