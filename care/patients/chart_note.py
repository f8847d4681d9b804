"""A call as plain text, for pasting into the patient's chart."""

from collections.abc import Sequence

from django.utils import timezone

from asthma_portal.days import day_of
from care.models import Activity, Enrollment, Entry, PlanItem


def chart_note(
    call: Activity,
    entry: Entry,
    enrollment: Enrollment,
    scores: Sequence[Activity],
    plan: Sequence[PlanItem],
) -> str:
    """The call, any control score of that day, and where the patient stands today."""
    number = entry.patient.record_number
    minutes = f" ({call.minutes} min)" if call.minutes else ""
    planned = [f"{item}{' (done)' if item.done_at else ''}" for item in plan]
    lines = [
        f"Care management call, {day_of(call.day)}",
        f"Patient: {'' if entry.name == number else f'{entry.name}, '}ID {number}",
        f"Called by: {call.by}",
        f"Result: {call.reason}{minutes}",
        *(f"{each.reason} total: {each.score}" for each in scores if each.day == call.day),
        call.note and f"Note: {call.note}",
        f"Status on {day_of(timezone.localdate())}: {enrollment}",
        planned and f"Care plan: {'; '.join(planned)}",
        enrollment.steps and f"Next: {'; '.join(map(str, enrollment.steps))}",
    ]
    return "\n".join(str(line) for line in lines if line)
