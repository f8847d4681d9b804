"""Working out where a patient stands from the lines of their history."""

from collections.abc import Sequence
from datetime import timedelta

from care.models import Activity, Enrollment, Task
from care.models.contacts import dialed
from care.models.names import search_text
from care.workflow import (
    CHECK_IN,
    CLOSED,
    DAYS_BETWEEN_CHECK_INS,
    FIRST_CALL,
    HOSPITAL_CALL,
    INSTEAD_OF_CALLING,
    NEXT_CALL,
    REVIEW_REFERRAL,
    REVIEW_VISIT,
    WORKFLOW_TASKS,
    Call,
    Status,
)

Kind = Activity.Kind
OpenTasks = dict[Activity, Task]


def replay(enrollment: Enrollment, lines: Sequence[Activity]) -> list[Task]:
    """Set the enrollment's fields from these lines, oldest first, and return the open tasks."""
    enrollment.status, enrollment.owner_id = Status.TO_REVIEW, None
    enrollment.referred = enrollment.brought_back = False
    tasks: OpenTasks = {}
    for line in lines:
        _apply_status(enrollment, line, tasks)
        _apply_tasks(enrollment, line, tasks)
    _apply_contacts(enrollment, lines)
    if enrollment.status == Status.DIED:
        return []
    if enrollment.contacts.get("do_not_contact"):
        for task in tasks.values():
            task.name = INSTEAD_OF_CALLING.get(task.name, task.name)
    return list(tasks.values())


def _apply_status(enrollment: Enrollment, line: Activity, tasks: OpenTasks) -> None:
    """A patient's tasks go with them to a new owner, unless they are someone else's."""
    if line.status:
        enrollment.status = line.status
    if line.status in CLOSED:
        enrollment.referred = enrollment.brought_back = False
    enrollment.referred |= line.kind == Kind.REFERRAL
    enrollment.brought_back |= line.kind == Kind.BROUGHT_BACK
    if line.owner_id or (line.status and line.kind != Kind.DEATH):
        for task in tasks.values():
            if task.owner_id in (None, enrollment.owner_id):
                task.owner_id = line.owner_id
        enrollment.owner_id = line.owner_id


def _apply_tasks(enrollment: Enrollment, line: Activity, tasks: OpenTasks) -> None:
    """A line opens at most one task. If it ends an enrolled patient's follow-up, the next one."""
    ended = [tasks.pop(opener) for opener in list(tasks) if _ends(line, opener, tasks[opener])]
    names = {task.name for task in tasks.values()}
    name, due = line.next_step, line.due
    if line.kind == Kind.TASK_CHANGED:
        for task in tasks.values():
            if task.pk == line.about_id:
                task.due, task.owner_id = due or task.due, line.task_owner_id or task.owner_id
        return
    is_followed_up = due or names & {CHECK_IN, NEXT_CALL}
    if ended and enrollment.status == Status.ENROLLED and not is_followed_up:
        name, due = CHECK_IN, line.day + timedelta(DAYS_BETWEEN_CHECK_INS)
    if due and not (line.by_id is None and name in names):
        owner = line.task_owner_id or enrollment.owner_id
        tasks[line] = Task(line=line, enrollment=enrollment, name=name, due=due, owner_id=owner)


def _ends(line: Activity, opener: Activity, task: Task) -> bool:
    if line.kind == Kind.TASK_DONE:
        return line.about_id == task.pk if line.about_id else line.reason == task.name
    if line.status:
        return line.status in CLOSED or line.replaces or _is_overtaken(line, task)
    if line.kind == Kind.REFERRAL:
        return task.name == REVIEW_REFERRAL
    if line.replaces and line.due:
        return task.name != REVIEW_REFERRAL
    return line.kind == Kind.CALL and _is_made_by(line, opener, task)


def _is_overtaken(move: Activity, task: Task) -> bool:
    """A move ends the tasks that the workflow set. Only a member's move answers a review."""
    is_review = task.name in (REVIEW_REFERRAL, REVIEW_VISIT)
    return task.name in WORKFLOW_TASKS and not (is_review and move.by_id is None)


def _is_made_by(call: Activity, opener: Activity, task: Task) -> bool:
    """A call ends the calls that were asked for, if it reached the patient or set another.

    Only reaching them ends the call after a hospital visit, and a backdated call ends none that
    was asked for since.
    """
    reached = call.reason == Call.REACHED
    if task.name == FIRST_CALL or (task.name == NEXT_CALL and opener.day <= call.day):
        return reached or bool(call.due)
    if task.name == CHECK_IN and task.due <= call.day and not call.replaces:
        return reached or bool(call.due)
    return task.name == HOSPITAL_CALL and opener.day <= call.day and reached


def _apply_contacts(enrollment: Enrollment, lines: Sequence[Activity]) -> None:
    enrollment.contacts, wrong = {}, set[str]()
    for line in lines:
        if line.kind == Kind.CONTACTS:
            enrollment.contacts |= line.contacts
            wrong.discard(dialed(line.contacts.get("phone", "")))
        elif "phone" in line.contacts:
            wrong.add(dialed(line.contacts["phone"]))
    enrollment.wrong_numbers = sorted(wrong)
    reached = (line.day for line in lines if line.kind == Kind.CALL and line.reason == Call.REACHED)
    enrollment.last_contact = max(reached, default=None)
    written = (line for line in lines if line.by_id or line.client)
    notes = [line.note for line in written if line.kind not in Activity.AMENDING]
    typed = [value for value in enrollment.contacts.values() if isinstance(value, str)]
    enrollment.search = search_text(filter(None, notes + typed))
