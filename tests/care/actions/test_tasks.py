"""Tasks, calls, contacts, questions and cover."""

import pytest
from django.core.exceptions import PermissionDenied

from asthma_portal.administration.actions import set_roles
from care.actions.contacts import change_contacts
from care.actions.covers import arrange_cover, end_cover
from care.actions.enrollments import assign, correct, hand_over
from care.actions.from_data import ask_for_call
from care.actions.questions import answer, ask
from care.actions.recording import Refused
from care.actions.tasks import add_note, add_task, change_task, complete_task, record_call
from care.models import Activity, Cover, Enrollment
from care.results import figures
from care.workflow import MOVES, Call
from tests.care.actions.test_enrollment import in_days, state, steps, task_id

PHONE = [["Name", "Ana"], ["Home phone", "(801) 555-0007"], ["Language", "Spanish"]]


@pytest.fixture
def enrolled(entry_at, move):
    move(entry_at(1), "claim", "enroll")
    return entry_at(1)


def owners(entry):
    return {task.name: task.owner for task in state(entry).steps}


def test_a_call_ends_only_the_calls_that_it_makes(entry_at, move, manager):
    entry = entry_at(1)
    own = {"entry": entry, "by": manager}
    with pytest.raises(Refused, match="Start contacting"):
        record_call(**own, result=Call.REACHED)
    move(entry, "claim")
    add_task(**own, name="Mail the plan", due=in_days(5))
    mail = (in_days(5), "Mail the plan")
    record_call(**own, result=Call.NO_ANSWER)
    assert steps(entry) == [(in_days(0), "Call the patient"), mail]
    record_call(**own, result=Call.LEFT_MESSAGE, due=in_days(2))
    record_call(**own, result=Call.REACHED, dated=in_days(-3))
    assert steps(entry) == [(in_days(2), "Call again"), mail]
    assert state(entry).last_contact == in_days(-3)
    record_call(**own, result=Call.REACHED)
    move(entry, "enroll")
    assert steps(entry) == [mail, (in_days(14), "Check in")]
    move(entry, "discharge")
    assert steps(entry) == []


def test_follow_up_recurs_and_a_correction_takes_it_back(enrolled, manager):
    own = {"entry": enrolled, "by": manager}
    record_call(**own, result=Call.REACHED)
    assert steps(enrolled) == [(in_days(14), "Check in")]
    check_in = task_id(enrolled, "Check in")
    done = complete_task(**own, task_id=check_in)
    assert steps(enrolled) == [(in_days(30), "Check in")]
    with pytest.raises(Refused, match="no longer open"):
        complete_task(**own, task_id=check_in)
    correct(**own, activity_id=done.pk, note="Not yet.")
    change_task(**own, task_id=check_in, due=in_days(-2))
    assert steps(enrolled) == [(in_days(-2), "Check in")]
    record_call(**own, result=Call.REACHED, dated=in_days(-1))
    assert steps(enrolled) == [(in_days(29), "Check in")]


def test_tasks_follow_their_patient_unless_they_are_anothers(
    program, enrolled, manager, colleague, clinician, member, admin
):
    own, third = {"entry": enrolled, "by": manager}, member("third", "care_manager")
    with pytest.raises(Refused, match="not a care manager"):
        add_task(**own, name="Visit", due=in_days(1), owner=clinician)
    visit = add_task(**own, name="Visit", due=in_days(1), owner=colleague)
    with pytest.raises(Refused, match="another date or another"):
        change_task(**own, task_id=visit.pk, owner=colleague)
    assign(**own, owner=third)
    assert owners(enrolled) == {"Check in": third, "Visit": colleague}
    set_roles(program=program, user=colleague, roles=[], by=admin)
    assert hand_over(program=program, former=colleague, owner=manager, by=admin) == 1
    assert owners(enrolled) == {"Check in": third, "Visit": manager}


def test_a_wrong_number_is_marked_until_another_replaces_it(enrolled, manager, program):
    def phone(details=PHONE):
        contacts = state(enrolled).contacts_given(details)
        return contacts.phone, contacts.is_wrong_number

    enrolled.details = PHONE
    own = {"entry": enrolled, "by": manager}
    record_call(**own, result=Call.WRONG_NUMBER)
    assert phone([["Phone", "+1 801 555 0007"]]) == ("+1 801 555 0007", True)
    assert phone([["Phone", "801 555 0008"]]) == ("801 555 0008", False)
    changed = change_contacts(**own, phone="(801) 555-0199")
    assert phone() == ("(801) 555-0199", False)
    assert Enrollment.objects.mentioning(program.pk, "8015550199") == [enrolled.patient_id]
    correct(**own, activity_id=changed.pk, note="Her sister's.")
    assert phone() == ("(801) 555-0007", True)
    assert Enrollment.objects.mentioning(program.pk, "8015550199") == []


def test_nobody_is_asked_to_call_a_patient_who_is_not_to_be_contacted(
    enrolled, entry_at, move, manager
):
    own = {"entry": enrolled, "by": manager}
    for entry in (enrolled, entry_at(2)):
        change_contacts(entry=entry, by=manager, do_not_contact=True)
    ask_for_call(patient=enrolled.patient, what="ED visit.")
    assert list(owners(enrolled)) == ["Review the hospital visit", "Review the chart"]
    with pytest.raises(Refused, match="Do not contact"):
        record_call(**own, result=Call.NO_ANSWER, due=in_days(1))
    with pytest.raises(Refused, match="Do not contact"):
        move(entry_at(2), "claim")
    change_contacts(**own, do_not_contact=False)
    assert list(owners(enrolled)) == ["Call after the hospital visit", "Check in"]


def test_an_answer_reaches_whoever_asked(program, enrolled, colleague, clinician, admin):
    question = ask(entry=enrolled, by=colleague, note="Step up?")
    reply = {"entry": enrolled, "question_id": question.pk, "note": "Yes."}
    with pytest.raises(PermissionDenied):
        answer(**reply, by=colleague)
    answered = answer(**reply, by=clinician)
    assert owners(enrolled)["Read the clinician's answer"] == colleague
    with pytest.raises(Refused, match="no longer open"):
        answer(**reply, by=clinician)
    with pytest.raises(Refused, match="can no longer be corrected"):
        correct(entry=enrolled, activity_id=question.pk, by=clinician, note="Not mine.")
    correct(entry=enrolled, activity_id=answered.pk, by=clinician, note="Wrong patient.")
    assert (list(Activity.objects.open_questions()), len(steps(enrolled))) == ([question], 1)
    set_roles(program=program, user=clinician, roles=[], by=admin)
    with pytest.raises(Refused, match="no clinician to ask"):
        ask(entry=enrolled, by=colleague, note="Anyone?")


def test_search_finds_notes_that_stand(program, enrolled, clinician):
    note = add_note(entry=enrolled, by=clinician, note="Mold in Søren's room.")
    assert Enrollment.objects.mentioning(program.pk, "sorens") == [enrolled.patient_id]
    correct(entry=enrolled, activity_id=note.pk, by=clinician, note="No mold.")
    assert Enrollment.objects.mentioning(program.pk, "mold") == []


def test_cover_lets_a_colleague_work_between_two_days_and_reassigns_nobody(
    program, entry_at, move, manager, colleague, member
):
    def cover(away, covered_by, first, last):
        days = {"first_day": in_days(first), "last_day": in_days(last)}
        return arrange_cover(program=program, away=away, covered_by=covered_by, by=away, **days)

    entry, third = entry_at(1), member("third", "care_manager")
    move(entry, "claim")
    cover(manager, colleague, -5, -1)
    cover(manager, colleague, 1, 5)
    with pytest.raises(Refused, match="already has this patient"):
        move(entry, "enroll", by=colleague)
    today = cover(manager, colleague, 0, 0)
    move(entry, "enroll", by=colleague)
    assert (state(entry).owner, owners(entry)) == (manager, {"Check in": manager})
    cover(colleague, third, 0, 1)
    assert Cover.objects.owners_for(program.pk, third) == {manager.pk, colleague.pk, third.pk}
    end_cover(program=program, cover_id=today.pk, by=manager)
    assert Cover.objects.owners_for(program.pk, colleague) == {colleague.pk}
    with pytest.raises(Refused, match="two different"):
        cover(manager, manager, 0, 1)
    with pytest.raises(Refused, match="before the first"):
        cover(manager, colleague, 2, 1)


def test_the_admins_reasons_are_offered_and_unreached_is_never_a_refusal(program, entry_at, move):
    program.decline_reasons = "Too far\nCould not be reached"
    program.save()
    assert MOVES["decline"].reasons_in(program) == ("Too far", "Could not be reached", "Other")
    move(entry_at(1), "claim", "decline", reason="Too far")
    move(entry_at(2), "claim", "decline", reason="Could not be reached")
    with pytest.raises(Refused, match="Choose a reason"):
        move(entry_at(3), "claim", "decline", reason="No time")
    assert sorted(figures.WorkDone(program).closures()) == [
        ("Could not be reached", "", 1),
        ("Declined", "Too far", 1),
    ]
