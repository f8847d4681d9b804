"""The demo's past year: a few patients enrolled from a list, and later discharged."""

import random
from datetime import date, datetime, time, timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.models import User
from care.actions.enrollments import decide
from care.actions.tasks import record_call
from care.models import Activity, Enrollment, Worklist
from care.models.draws import Draw
from care.patients.decision_records import decision_records
from care.workflow import MOVES, Call

SHARE_ENROLLED = 0.25
DAYS_ENROLLED = 70


@transaction.atomic
def enroll_some(worklist: Worklist, managers: list[User]) -> None:
    """Of those offered a place first, at random. No outcome has a say in it."""
    rng = random.Random(worklist.pk)
    offered = Draw.objects.filter(group=Draw.Group.FIRST).values("patient")
    untouched = worklist.entries.in_full().filter(patient__in=offered, patient__enrollment=None)
    flagged = untouched.filter(rank__lte=worklist.flagged).order_by("rank")
    entries = [entry for entry in flagged if rng.random() < SHARE_ENROLLED]
    for entry, shown in zip(entries, decision_records(worklist, entries), strict=True):
        by, day = rng.choice(managers), worklist.dated + timedelta(rng.randint(2, 14))
        decide(entry=entry, move=MOVES["claim"], by=by, shown=shown)
        record_call(entry=entry, result=Call.REACHED, by=by)
        decide(entry=entry, move=MOVES["enroll"], by=by, shown=shown)
        reason = MOVES["discharge"].reasons_in(worklist.program)[0]
        last = decide(entry=entry, move=MOVES["discharge"], by=by, shown=shown, reason=reason)
        lines = Activity.objects.filter(enrollment__patient=entry.patient)
        lines.update(at=_noon(day))
        lines.filter(pk=last.pk).update(at=_noon(day + timedelta(DAYS_ENROLLED)))
        own = Enrollment.objects.filter(patient=entry.patient)
        own.update(listed_at=_noon(worklist.dated), last_contact=day)


def _noon(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time(12)))
