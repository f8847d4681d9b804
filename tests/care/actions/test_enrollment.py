from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial
from itertools import count
from threading import Barrier

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, connection, transaction
from django.utils import dateformat, timezone

from asthma_portal.audit.models import AuditEvent
from care.actions.enrollments import assign, correct, decide, refer
from care.actions.plans import add_to_plan, mark_done, remove_from_plan
from care.actions.recording import Refused
from care.actions.tasks import add_note, add_task, complete_task, record_call
from care.models import Enrollment
from care.workflow import MOVES, Call, Status

WAYS_THERE = {
    "to_review": ["claim", "hand_back"],
    "contacting": ["claim"],
    "enrolled": ["claim", "enroll"],
    "deferred": ["defer"],
    "declined": ["claim", "decline"],
    "unreached": ["claim", "unreached"],
    "not_suitable": ["rule_out"],
    "discharged": ["claim", "enroll", "discharge"],
}
ALLOWED = {
    "to_review": {"claim": "contacting", "defer": "deferred", "rule_out": "not_suitable"},
    "contacting": {
        "enroll": "enrolled",
        "decline": "declined",
        "unreached": "unreached",
        "defer": "deferred",
        "rule_out": "not_suitable",
        "hand_back": "to_review",
    },
    "enrolled": {"discharge": "discharged"},
    "deferred": {"claim": "contacting", "rule_out": "not_suitable", "hand_back": "to_review"},
    "declined": {"reopen": "to_review"},
    "unreached": {"reopen": "to_review"},
    "not_suitable": {"reopen": "to_review"},
    "discharged": {"reopen": "to_review"},
}


def state(entry):
    return Enrollment.objects.get(patient=entry.patient)


def steps(entry):
    return [(task.due, task.name) for task in state(entry).steps]


def task_id(entry, name):
    return state(entry).tasks.get(name=name).pk


def in_days(days):
    return timezone.localdate() + timedelta(days)


def at_once(*attempts):
    """Runs each on a connection of its own, and returns the refusals."""
    start = Barrier(len(attempts))

    def run(attempt):
        start.wait()
        try:
            attempt()
        except Refused as refusal:
            return str(refusal)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(attempts)) as pool:
        return [refusal for refusal in pool.map(run, attempts) if refusal]


def test_every_move_from_every_status(entry_at, move):
    ranks = count(1)
    assert {*ALLOWED, Status.DIED} == set(Status)
    for status in ALLOWED:
        entry = None
        for name in MOVES:
            if entry is None:
                move(entry := entry_at(next(ranks)), *WAYS_THERE[status])
            if name in ALLOWED[status]:
                move(entry, name)
                assert state(entry).status == ALLOWED[status][name]
                entry = None
            else:
                with pytest.raises(Refused, match="does not apply"):
                    move(entry, name)
                assert state(entry).status == status


def test_a_move_needs_its_reason_its_role_and_its_owner(
    entry_at, move, manager, colleague, clinician
):
    entry = entry_at(1)
    with pytest.raises(Refused, match="Choose a reason"):
        move(entry, "rule_out", reason="")
    with pytest.raises(Refused, match="what the other reason is"):
        move(entry, "rule_out", reason="Other")
    with pytest.raises(PermissionDenied):
        move(entry, "claim", by=clinician)
    assert not Enrollment.objects.exists()

    move(entry, "claim")
    with pytest.raises(Refused, match="manager already has this patient"):
        move(entry, "enroll", by=colleague)
    with pytest.raises(Refused, match="not a care manager"):
        assign(entry=entry, owner=clinician, by=manager)
    assign(entry=entry, owner=colleague, by=colleague)
    move(entry, "enroll", by=colleague)
    assert (state(entry).owner, steps(entry)) == (colleague, [(in_days(14), "Check in")])


def test_races_for_a_patient_and_for_the_last_place(
    transactional_db, program, entry_at, move, member
):
    managers = [member(f"rival{n}", "care_manager") for n in range(4)]
    wanted = entry_at(1)
    refusals = at_once(*(lambda by=by: move(wanted, "claim", by=by) for by in managers))
    assert refusals == 3 * [
        f"{state(wanted).owner} already has this patient. Reassign them to take over."
    ]
    assert state(wanted).activities.count() == 1

    program.capacity = 2
    program.save()
    move(wanted, "enroll", by=state(wanted).owner)
    calls = [(entry_at(rank), by) for rank, by in enumerate(managers, start=2)]
    for entry, by in calls:
        move(entry, "claim", by=by)
    refusals = at_once(*(lambda e=e, by=by: move(e, "enroll", by=by) for e, by in calls))
    assert [refusal[:35] for refusal in refusals] == 3 * ["Every place in the program is taken"]
    statuses = sorted(Enrollment.objects.values_list("status", flat=True))
    assert statuses == 3 * ["contacting"] + 2 * ["enrolled"]

    with pytest.raises(IntegrityError), transaction.atomic():
        Enrollment.objects.filter(status="enrolled").update(place=1)


def test_a_correction_undoes_a_line_and_keeps_it(program, entry_at, move, manager):
    program.capacity = 1
    program.save()
    first, second = entry_at(1), entry_at(2)
    enrolled = move(first, "claim", "enroll")
    discharged = move(first, "discharge")
    slip = {"entry": first, "by": manager, "note": "Wrong patient."}
    with pytest.raises(Refused, match="Correct later decisions first"):
        correct(**slip, activity_id=enrolled.pk)

    move(second, "claim", "enroll")
    with pytest.raises(Refused, match="Every place"):
        correct(**slip, activity_id=discharged.pk)
    move(second, "discharge")
    correct(**slip, activity_id=discharged.pk)

    now = state(first)
    assert (now.status, now.place, now.steps[0].name) == ("enrolled", 1, "Check in")
    assert [(str(line), line.is_corrected) for line in now.activities.with_people()] == [
        ("Correction", False),
        ("Discharged", True),
        ("Enrolled", False),
        ("Contacting", False),
    ]


def test_a_care_plan_holds_each_intervention_once(entry_at, move, manager):
    own = {"entry": entry_at(1), "by": manager}
    move(own["entry"], "claim")
    move(own["entry"], "enroll", interventions=["Home visit", "Spacer"])
    add_to_plan(**own, interventions=["SPACER", "Ride to the clinic"])
    visit, spacer, _ = state(own["entry"]).plan.all()
    mark_done(**own, item_id=visit.pk, done=True)
    remove_from_plan(**own, item_id=spacer.pk)
    plan = [(str(item), bool(item.done_at)) for item in state(own["entry"]).plan.all()]
    assert plan == [("Home visit", True), ("Ride to the clinic", False)]
    with pytest.raises(Refused, match="no longer in the care plan"):
        mark_done(entry=entry_at(2), by=manager, item_id=visit.pk, done=False)


def test_a_referral_reopens_a_closed_patient_and_leaves_an_owner_be(
    entry_at, move, manager, clinician
):
    closed, owned, enrolled = entry_at(500), entry_at(1), entry_at(2)
    move(closed, "rule_out")
    move(owned, "claim")
    move(enrolled, "claim", "enroll")
    for entry in (closed, owned):
        refer(entry=entry, by=clinician, note="Worse this winter.")
    assert [
        (state(e).status, state(e).owner, state(e).referred, steps(e)) for e in (closed, owned)
    ] == [
        ("to_review", None, True, [(in_days(0), "Review the referral")]),
        (
            "contacting",
            manager,
            True,
            [(in_days(0), "Call the patient"), (in_days(0), "Review the referral")],
        ),
    ]
    with pytest.raises(Refused, match="already enrolled"):
        refer(entry=enrolled, by=clinician, note="Worse this winter.")


def test_a_referral_leaves_the_review_date_of_a_deferred_patient(
    entry_at, move, manager, clinician, client_for, listed
):
    entry = entry_at(1)
    move(entry, "defer", due=in_days(45))
    refer(entry=entry, by=clinician, note="Worse this winter.")
    review = (in_days(45), "Review again")
    assert steps(entry) == [(in_days(0), "Review the referral"), review]
    assert listed(manager, view="due") == [entry.patient.record_number]
    page = client_for(manager).get(f"/asthma/worklist/{entry.patient.key}/")
    assert f"Review again on {dateformat.format(in_days(45), 'M j, Y')}" in page.text

    complete_task(entry=entry, task_id=task_id(entry, "Review the referral"), by=manager)
    assert (state(entry).status, steps(entry)) == ("deferred", [review])
    assert listed(manager, view="due") == []


def test_from_a_stale_page_only_what_changes_nothing_is_saved(
    entry_at, move, manager, colleague, clinician
):
    entry = entry_at(1)
    move(entry, "claim")
    call = record_call(entry=entry, result=Call.NO_ANSWER, by=manager, due=in_days(1))
    stale = {"entry": entry, "seen": state(entry).fingerprint, "by": manager}
    latest = record_call(entry=entry, result=Call.NO_ANSWER, by=colleague, due=in_days(3))
    changes = [
        partial(decide, move=MOVES["enroll"]),
        partial(assign, owner=colleague),
        partial(record_call, result=Call.REACHED),
        partial(add_task, name="Write", due=in_days(2)),
        partial(complete_task, task_id=latest.pk),
        partial(correct, activity_id=latest.pk, note="Not so."),
        lambda **own: refer(**own | {"by": clinician}, note="Worse."),
    ]
    for change in changes:
        with pytest.raises(Refused, match=r"now “Contacting”, with manager\. Next: Call again on"):
            change(**stale)
    assert state(entry).activities.first() == latest

    add_note(**stale, note="Works nights.")
    correct(**stale, activity_id=call.pk, note="Not so.")
    assert steps(entry) == [(in_days(3), "Call again")]


def test_the_audit_log_names_each_move(entry_at, move):
    move(entry_at(1), "claim", "enroll", "discharge", "reopen", "defer", "hand_back", "rule_out")
    move(entry_at(2), "claim", "decline")
    assert [line.label for line in AuditEvent.objects.exclude(patient=None).order_by("pk")] == [
        "Started contacting a patient",
        "Enrolled a patient",
        "Discharged a patient",
        "Reopened a patient",
        "Deferred a patient",
        "Handed a patient back",
        "Marked a patient as not suitable",
        "Started contacting a patient",
        "Recorded that a patient declined",
    ]
