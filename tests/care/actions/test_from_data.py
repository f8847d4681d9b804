"""What a refresh does to a patient's care, and deaths however they are learned of."""

from functools import partial

import pytest

from care.actions.contacts import change_contacts
from care.actions.enrollments import assign, correct, record_death, refer
from care.actions.from_data import ask_for_call, bring_back, report_death, take_back
from care.actions.plans import add_to_plan
from care.actions.questions import ask
from care.actions.recording import Refused
from care.actions.tasks import add_note, add_task, record_call, record_score
from care.models import Activity
from care.results import figures
from care.workflow import Call
from tests.care.actions.test_enrollment import WAYS_THERE, in_days, state, steps

VISIT = "ED visit for asthma."


def test_a_hospital_call_stays_until_the_patient_is_reached_after_it(entry_at, move, manager):
    entry = entry_at(1)
    own, found = {"entry": entry, "by": manager}, {"patient": entry.patient, "what": VISIT}
    assert ask_for_call(**found) is None
    move(entry, "claim", "enroll")
    first, _ = ask_for_call(**found), ask_for_call(**found)
    take_back(line=first)
    assert take_back(line=first) is None
    record_call(**own, result=Call.NO_ANSWER)
    record_call(**own, result=Call.REACHED, dated=in_days(-1))
    assert steps(entry)[:-1] == [(in_days(2), "Call after the hospital visit")]
    assert state(entry).steps[0].owner == manager
    record_call(**own, result=Call.REACHED)
    assert steps(entry) == [(in_days(14), "Check in")]


def test_who_is_brought_back_and_how_it_is_taken_back(entry_at, move, manager):
    came_back = {}
    for rank, (status, way) in enumerate(WAYS_THERE.items(), start=500):
        move(entry := entry_at(rank), *way)
        before = state(entry).fingerprint
        if line := bring_back(patient=entry.patient, what=VISIT):
            assert (state(entry).status, state(entry).brought_back) == ("to_review", True)
            assert steps(entry) == [(in_days(0), "Review the hospital visit")]
            came_back[status] = state(entry).owner
            take_back(line=line)
        assert (state(entry).fingerprint, state(entry).brought_back) == (before, False)
    assert came_back == {
        "to_review": None,
        "deferred": manager,
        "declined": None,
        "unreached": None,
    }

    move(entry := entry_at(1), "defer")
    line = bring_back(patient=entry.patient, what=VISIT)
    move(entry, "claim")
    assert take_back(line=line) is None


@pytest.mark.parametrize("how", ["refresh", "by hand", "as a reason"])
def test_a_death_stops_everything_and_can_be_corrected(
    how, program, entry_at, move, manager, colleague, clinician
):
    program.capacity = 1
    program.save()
    entry = entry_at(1)
    own = {"entry": entry, "by": manager}
    move(entry, "claim", "enroll")
    add_task(**own, name="Visit", due=in_days(1), owner=colleague)
    ask(**own, note="Step up?")
    alive = state(entry).fingerprint
    death = {
        "refresh": partial(report_death, patient=entry.patient, died_on=in_days(-2)),
        "by hand": partial(record_death, entry=entry, by=clinician),
        "as a reason": partial(move, entry, "discharge", reason="Died"),
    }[how]()

    assert (state(entry).status, state(entry).place, steps(entry)) == ("died", None, [])
    assert not Activity.objects.open_questions()
    assert state(entry).contacts_given([["Phone", "555-0007"]]).phone == ""
    for verb in (
        partial(record_call, **own, result=Call.REACHED),
        partial(add_task, **own, name="Call", due=in_days(1)),
        partial(record_score, **own, test="ACT", score=20),
        partial(ask, **own, note="Why?"),
        partial(assign, **own, owner=colleague),
        partial(add_to_plan, **own, interventions=["Spacer"]),
        partial(change_contacts, **own, phone="555-0008"),
        partial(record_death, **own),
        partial(refer, entry=entry, by=clinician, note="Worse."),
        partial(move, entry, "reopen"),
    ):
        with pytest.raises(Refused, match="has died"):
            verb()
    for found in (ask_for_call, bring_back):
        assert found(patient=entry.patient, what=VISIT) is None
    assert report_death(patient=entry.patient, died_on=in_days(-1)) is None
    add_note(**own, note="Sent a card.")
    assert figures.WorkDone(program).closures() == [("Died", "", 1)]

    move(entry_at(2), "claim", "enroll")
    correct(entry=entry, activity_id=death.pk, by=colleague, note="That was her father.")
    assert (state(entry).fingerprint, state(entry).place) == (alive, 2)


def test_a_report_that_a_member_corrected_does_not_count_again(worklist, entry_at, manager):
    entry = entry_at(500)
    report = partial(report_death, patient=entry.patient, died_on=in_days(-2))
    take_back(line=report())
    assert state(entry).listed_at is None
    again = report()
    assert (
        figures.WorkDone(worklist.program).funnel(worklist)[0][1],
        figures.WorkDone(worklist.program).closures(),
    ) == (100, [])
    correct(entry=entry, activity_id=again.pk, by=manager, note="Alive and well.")
    assert report() is None
    assert report(died_on=in_days(-1)).status == state(entry).status == "died"
