"""A few weeks of work on the demo's worklist, done through the same actions as the pages."""

import random
from datetime import date, timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.models import User
from care.actions.contacts import change_contacts
from care.actions.enrollments import decide, refer
from care.actions.plans import mark_done
from care.actions.questions import ask
from care.actions.replaying import replay
from care.actions.tasks import add_note, add_task, record_call, record_score
from care.models import Activity, Enrollment, Entry, Event, PlanItem, Worklist
from care.models.draws import DrawPlan
from care.patients.decision_records import DECISION_RECORD, decision_records
from care.workflow import MOVES, Call, Status

DAYS_RUNNING = 21
# How far each patient's story goes, and how many in twenty get that far.
ENDINGS = {"enroll": 9, "calling": 3, "decline": 2, "defer": 1, "rule_out": 1, "untouched": 4}
DURING_A_CALL = (Activity.Kind.CONTACTS, Activity.Kind.SCORE, Activity.Kind.TASK)
TASKS = ("Mail the action plan", "Ask the pharmacy about refills", "Arrange a clinic visit")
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
    earlier = Event.objects.open().filter(program=worklist.program)
    earlier.update(closed_at=timezone.now(), closed_by=managers[0])
    ranked = worklist.entries.in_full().order_by("rank")
    waiting = DrawPlan.objects.get(program=worklist.program).waiting().values("patient")
    untouched = ranked.filter(patient__enrollment=None).exclude(patient__in=waiting)
    entries = list(untouched[: worklist.flagged // 6])
    for entry, shown in zip(entries, decision_records(worklist, entries), strict=True):
        ending = rng.choices(list(ENDINGS), list(ENDINGS.values()))[0]
        if ending != "untouched":
            _tell(ending, entry, shown, rng.choice(managers), rng)
            _backdate(entry, rng)
    note = "Uses the rescue inhaler daily, which the pharmacy data does not show."
    refer(entry=untouched[worklist.flagged * 2], by=clinician, note=note)
    enrolled = ranked.filter(patient__enrollment__status=Status.ENROLLED)
    if asked_about := enrolled.filter(patient__enrollment__owner=managers[0]).last():
        ask(entry=asked_about, by=managers[0], note="Coughs most nights. Should the dose go up?")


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
    if ending == "enroll":
        _get_to_know(entry, by, rng)
    item = PlanItem.objects.filter(enrollment__patient=entry.patient).first()
    if item and rng.random() < 0.5:
        mark_done(entry=entry, item_id=item.pk, done=True, by=by)
        add_note(entry=entry, by=by, note=rng.choice(NOTES))


def _get_to_know(entry: Entry, by: User, rng: random.Random) -> None:
    """Give an enrolled patient some of: a guardian, a language, control scores and a task."""
    today = timezone.localdate()
    age = (today - date.fromisoformat(dict(entry.details)["Birth date"])).days // 365
    contacts = {"guardian": f"Test Guardian {entry.rank}"} if age < 18 else {}
    contacts |= {"language": "Spanish"} if rng.random() < 0.15 else {}
    change_contacts(entry=entry, by=by, **contacts)
    if age >= 4 and rng.random() < 0.5:
        test, score = "ACT" if age >= 12 else "Childhood ACT", rng.randint(9, 16)
        for days_ago in (DAYS_RUNNING + 30, DAYS_RUNNING):
            record_score(
                entry=entry, test=test, score=score, by=by, dated=today - timedelta(days_ago)
            )
            score += rng.randint(-1, 5)
    if rng.random() < 0.25:
        add_task(
            entry=entry, by=by, name=rng.choice(TASKS), due=today + timedelta(rng.randint(0, 9))
        )


def _backdate(entry: Entry, rng: random.Random) -> None:
    """Spread a patient's history over the working hours since they were flagged."""
    enrollment = Enrollment.objects.get(patient=entry.patient)
    at = timezone.localtime().replace(hour=rng.randint(9, 14), minute=rng.randrange(60))
    at -= timedelta(days=DAYS_RUNNING - rng.randint(1, 8))
    for line in enrollment.activities.order_by("id"):
        same_call = line.status or line.reason == "Added" or line.kind in DURING_A_CALL
        at += timedelta(days=0 if same_call else rng.randint(0, 2), minutes=rng.randint(1, 9))
        at = min(at, timezone.now() - timedelta(days=8))
        Activity.objects.filter(pk=line.pk).update(at=at)
        if line.reason == "Done":
            enrollment.plan.filter(done_at__isnull=False).update(done_at=at)
    replay(enrollment, list(enrollment.activities.order_by("id")))
    enrollment.save(update_fields=["last_contact"])
