"""A few weeks of work on the demo's worklist, done through the same actions as the pages."""

import random
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.models import User
from care.actions.enrollments import decide, refer
from care.actions.plans import mark_done
from care.actions.tasks import add_note, record_call
from care.models import Activity, Enrollment, Entry, PlanItem, Worklist
from care.patients.decision_records import DECISION_RECORD, decision_records
from care.workflow import MOVES, Call

DAYS_RUNNING = 21
# How far each patient's story goes, and how many in twenty get that far.
ENDINGS = {"enroll": 9, "calling": 3, "decline": 2, "defer": 1, "rule_out": 1, "untouched": 4}
NOTES = (
    "Runs out of the controller inhaler most months. The pharmacy will deliver.",
    "Prefers calls after 3 pm.",
    "Went over the action plan, and mailed a copy.",
    "Has no ride to the clinic. Asked about a video visit.",
)


@transaction.atomic
def work_the_list(worklist: Worklist, managers: list[User], clinician: User) -> None:
    """Nobody has reached the lower flagged patients yet, nor a few near the top."""
    rng = random.Random(0)
    started = timezone.now() - timedelta(days=DAYS_RUNNING)
    worklist.entries.filter(rank__lte=worklist.flagged).update(flagged_since=started)
    ranked = worklist.entries.in_full().order_by("rank")
    entries = list(ranked[: worklist.flagged // 6])
    for entry, shown in zip(entries, decision_records(worklist, entries), strict=True):
        ending = rng.choices(list(ENDINGS), list(ENDINGS.values()))[0]
        if ending != "untouched":
            _tell(ending, entry, shown, rng.choice(managers), rng)
            _backdate(entry, rng)
    note = "Uses the rescue inhaler daily, which the pharmacy data does not show."
    refer(entry=ranked[worklist.flagged * 2], by=clinician, note=note)


def _tell(ending: str, entry: Entry, shown: bytes, by: User, rng: random.Random) -> None:
    today = timezone.localdate()
    if ending != "rule_out":
        decide(entry=entry, move=MOVES["claim"], by=by, shown=shown)
        if ending == "calling" or rng.random() < 0.4:
            missed = rng.choice([Call.NO_ANSWER, Call.LEFT_MESSAGE])
            record_call(
                entry=entry, result=missed, by=by, due=today + timedelta(rng.randint(-1, 2))
            )
        if ending == "calling":
            return
        record_call(entry=entry, result=Call.REACHED, by=by)
    move, explanation = MOVES[ending], DECISION_RECORD.from_json(shown).explanation
    decide(
        entry=entry,
        move=move,
        by=by,
        shown=shown,
        reason=rng.choice(move.reasons_in(entry.worklist.program)[:2] or [""]),
        due=today + timedelta(rng.randint(0, move.days)),
        interventions=explanation.interventions[:3] if explanation and ending == "enroll" else (),
    )
    item = PlanItem.objects.filter(enrollment__patient=entry.patient).first()
    if item and rng.random() < 0.5:
        mark_done(entry=entry, item_id=item.pk, done=True, by=by)
        add_note(entry=entry, by=by, note=rng.choice(NOTES))


def _backdate(entry: Entry, rng: random.Random) -> None:
    """Spread a patient's history over the working hours since they were flagged."""
    enrollment = Enrollment.objects.get(patient=entry.patient)
    at = timezone.localtime().replace(hour=rng.randint(9, 14), minute=rng.randrange(60))
    at -= timedelta(days=DAYS_RUNNING - rng.randint(1, 8))
    for line in enrollment.activities.order_by("id"):
        same_call = line.status or line.reason == "Added"
        at += timedelta(days=0 if same_call else rng.randint(0, 2), minutes=rng.randint(1, 9))
        Activity.objects.filter(pk=line.pk).update(at=at)
        if line.reason == "Done":
            enrollment.plan.filter(done_at__isnull=False).update(done_at=at)
