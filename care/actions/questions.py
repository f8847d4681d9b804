"""A care manager's question about a patient, and a clinician's answer."""

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.models import Role, User
from care.actions.recording import Refused, lock_enrollment, record, require_alive
from care.models import Activity, Entry
from care.workflow import READ_ANSWER


@transaction.atomic
def ask(*, entry: Entry, by: User, note: str, seen: str = "") -> Activity:
    """Put a question to all of the program's clinicians."""
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    if not enrollment.program.members(Role.CLINICIAN).exists():
        raise Refused("The program has no clinician to ask. An admin can add one under Members.")
    return record(enrollment, Activity.Kind.QUESTION, by, seen=seen, note=note)


@transaction.atomic
def answer(*, entry: Entry, question_id: int, by: User, note: str) -> Activity:
    """Answer an open question. Whoever asked gets a task, due today, to read the answer."""
    enrollment = lock_enrollment(entry, by, Role.CLINICIAN)
    question = enrollment.activities.open_questions().filter(pk=question_id).first()
    if question is None:
        raise Refused("That question is no longer open. To say more, add a note.")
    return record(
        enrollment,
        Activity.Kind.ANSWER,
        by,
        about=question,
        note=note,
        next_step=READ_ANSWER,
        due=timezone.localdate(),
        task_owner=question.by,
    )
