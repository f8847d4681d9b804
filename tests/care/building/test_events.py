"""What refreshes raise, from the example table with records of what happened beside it."""

import re
from dataclasses import replace
from datetime import date, timedelta

import pyarrow as pa
import pytest
from django.urls import reverse
from django.utils import timezone

from asthma_portal.errors import InputError
from care.actions.enrollments import assign, correct, record_death
from care.actions.events import mark_seen
from care.actions.refreshes import accept_refresh, start_undo
from care.actions.tasks import add_note, record_call
from care.models import Enrollment, Entry, Event, Worklist
from care.results.figures import WorkDone
from care.scheduled_refresh import summary
from care.workflow import HOSPITAL_CALL, REVIEW_VISIT, Call, Status
from cohorts.actions import pack, save_cohort
from cohorts.happenings import SCHEMA, UNDATED_DEATH, Happenings
from cohorts.models import Cohort
from cohorts.tables import from_frame
from curation.actions import edit_draft, publish
from rules.items import Item
from rules.knowledge import Check
from tests.examples import COLUMNS, example_frame

START = date(2025, 1, 6)
KINDS = ("ed_visit", "stay", "steroid_course", "death")


def record(entry, kind, day, *, nights=0, source=0, asthma=False):
    """A happening `day` days after the first data that has any."""
    id = entry if isinstance(entry, str) else entry.patient.record_number
    day, what = START + timedelta(day), kind + " for asthma" * asthma
    cells = (id, kind, what, day, day + timedelta(nights), source, asthma)
    return dict(zip(SCHEMA.names, cells, strict=True))


@pytest.fixture
def feed(worklist, program, admin, refresh_with):
    """feed(*records) refreshes with data a week newer than the last."""
    weeks = iter(range(100))

    def feed(*records, change=lambda frame: frame, as_of=None):
        frame = example_frame()
        table = from_frame(change(frame[frame["year"] == 2024]), COLUMNS)
        cohort = Cohort(program=program, created_by=admin, name="Weekly")
        data = pack(cohort, table, as_of or START + timedelta(weeks=next(weeks)))
        happenings = Happenings(KINDS, pa.Table.from_pylist(list(records), SCHEMA))
        return refresh_with(save_cohort(cohort, data, happenings=happenings.to_bytes()))

    return feed


@pytest.fixture
def undo(admin, run_jobs):
    def undo(refresh):
        start_undo(refresh=refresh, by=admin)
        run_jobs()

    return undo


def shown():
    events = Event.objects.open().order_by("day", "what")
    return [(event.what, (event.day - START).days) for event in events]


def now(entry):
    return Entry.objects.live(entry.worklist.program, entry.patient.key)


def state(entry):
    enrollment = now(entry).enrollment
    return enrollment.status, [task.name for task in enrollment.steps]


def without(entry):
    return lambda frame: frame[frame["patient_id"] != entry.patient.record_number]


def test_history_is_no_flood_a_late_record_comes_once_and_a_dropped_one_never_again(
    feed, entry_at, manager
):
    ana = entry_at(500)
    old, new, late = (record(ana, "ed_visit", day) for day in (-40, -2, -100))
    feed(old, new)  # The worklist before it was dated December 31, and told of no events.
    assert shown() == [("ed_visit", -2)]
    mark_seen(entry=now(ana), by=manager)
    with pytest.raises(InputError, match="still needs attention"):
        mark_seen(entry=now(ana), by=manager)
    feed()
    refresh = feed(old, new, late, record(ana, "steroid_course", 9), record(ana, "stay", -400))
    assert shown() == [("ed_visit", -100), ("steroid_course", 9)]
    assert "New events: 1 ED visit, 1 steroid course." in summary(refresh)
    assert "New events: none." in summary(feed(old, new, late))
    assert Event.objects.count() == 3


def test_a_corrected_record_is_the_same_event_and_a_second_visit_is_another(
    feed, entry_at, manager
):
    ana = entry_at(500)
    feed(record(ana, "ed_visit", -1, source=1))
    feed(record(ana, "ed_visit", -1, source=2), record(ana, "steroid_course", 0))
    feed(record(ana, "ed_visit", -31, source=2), record(ana, "steroid_course", 5))
    assert shown() == [("ed_visit", -31), ("steroid_course", 5)]
    mark_seen(entry=now(ana), by=manager)
    feed(record(ana, "ed_visit", -30, source=3), record(ana, "ed_visit", -29, source=2))
    assert len(shown()) == 1
    mark_seen(entry=now(ana), by=manager)
    feed(record(ana, "ed_visit", -30, source=3), record(ana, "ed_visit", -29, source=2))
    assert shown() == []


def test_a_visit_gives_the_owner_a_call_and_only_its_admission_is_news_again(
    feed, entry_at, move, manager, colleague
):
    ana = entry_at(1)
    move(ana, "claim", "enroll")
    before = now(ana)
    feed(record(ana, "ed_visit", -1))
    call = now(ana).enrollment.steps[0]
    assert (call.name, call.owner) == (HOSPITAL_CALL, manager)
    assert call.due == timezone.localdate() + timedelta(2)

    add_note(entry=before, by=manager, note="From a page that did not show it.")
    assign(entry=now(ana), owner=colleague, by=manager)
    record_call(entry=now(ana), result=Call.REACHED, by=colleague, dated=START - timedelta(5))
    assert shown() == [("ed_visit", -1)]
    mistake = add_note(entry=now(ana), by=colleague, note="The wrong patient.")
    assert shown() == []
    correct(entry=now(ana), activity_id=mistake.pk, by=colleague, note="Not theirs.")
    assert shown() == [("ed_visit", -1)]
    record_call(entry=now(ana), result=Call.REACHED, by=colleague)

    feed(record(ana, "ed_visit", -1, asthma=True))
    assert shown() == []
    assert HOSPITAL_CALL not in state(ana)[1]
    for nights in (1, 4):
        feed(record(ana, "stay", -1, nights=nights, asthma=True))
        assert shown() == [("stay for asthma", -1)]
        assert HOSPITAL_CALL in state(ana)[1]


def test_only_a_visit_for_the_condition_brings_patients_back(feed, entry_at, move, undo):
    patients = declined, deferred, unflagged, waiting = [entry_at(n) for n in (1, 2, 500, 3)]
    move(declined, "claim", "decline")
    move(deferred, "defer")
    feed(*(record(each, "ed_visit", -1) for each in patients))
    before = list(map(state, patients))
    assert [status for status, _ in before] == ["declined", "deferred", "to_review", "to_review"]

    refresh = feed(*(record(each, "ed_visit", -1, asthma=True) for each in patients))
    assert shown() == [("ed_visit for asthma", -1)] * 4
    for each in (declined, deferred, unflagged):
        assert state(each) == (Status.TO_REVIEW, [REVIEW_VISIT])
    assert state(waiting) == (Status.TO_REVIEW, [])

    undo(refresh)
    assert (shown(), list(map(state, patients))) == ([("ed_visit", -1)] * 4, before)


def test_a_late_diagnosis_does_not_overrule_a_decision_made_since_the_visit(feed, entry_at, move):
    ana = entry_at(1)
    feed(record(ana, "ed_visit", -1))
    move(now(ana), "claim", "decline")
    feed(record(ana, "ed_visit", -1, asthma=True))
    assert (shown(), state(ana)) == ([], (Status.DECLINED, []))


def test_a_newcomer_brings_no_history_and_someone_who_left_the_list_is_still_followed(
    feed, entry_at
):
    gone = entry_at(500)
    feed(change=without(gone))
    assert now(gone) is None
    records = record("new", "stay", -60), record("new", "ed_visit", -3), record(gone, "stay", -60)
    feed(
        *records,
        record("stranger", "stay", 3),
        change=lambda frame: frame.replace({"patient_id": {gone.patient.record_number: "new"}}),
    )
    assert shown() == [("stay", -60), ("ed_visit", -3)]
    assert (now(gone).name, now(gone).rank) == (gone.name, None)


def test_a_death_ends_everything_however_old_and_can_be_corrected_for_good(
    feed, entry_at, move, manager
):
    ana = entry_at(1)
    move(ana, "claim", "enroll")
    death = record(ana, "death", -90)
    feed(death, record(ana, "stay", -1, asthma=True), change=without(ana))
    assert shown() == [("death", -90), ("stay for asthma", -1)]
    assert state(ana) == (Status.DIED, [])
    assert now(ana).enrollment.place is None
    mark_seen(entry=now(ana), by=manager)

    feed(late := record(ana, "ed_visit", -20))
    assert shown() == []
    assert now(ana).rank is None

    line = now(ana).enrollment.activities.get(kind="death")
    correct(entry=now(ana), activity_id=line.pk, by=manager, note="Another patient's.")
    feed(death, late)
    assert state(ana)[0] == Status.ENROLLED
    assert shown() == [("ed_visit", -20)]


def test_a_date_of_death_follows_the_data(feed, entry_at, manager, client_for, program, undo):
    ana, client = entry_at(1), client_for(manager)

    def banner():
        page = client.get(reverse("care:patient", args=[program.slug, ana.patient.key]))
        return re.search(r"This patient died on (.+?), 2025|This patient has died", page.text)[1]

    feed(record(ana, "death", -1) | {"what": UNDATED_DEATH})
    assert banner() is None
    feed(record(ana, "death", -1))
    refresh = feed(record(ana, "death", -3))
    assert "New events: none." in summary(refresh)
    assert (banner(), shown()) == ("Jan 3", [("death", -3)])
    assert WorkDone(program).closures() == []
    undo(refresh)
    assert (banner(), shown(), now(ana).rank) == ("Jan 5", [("death", -1)], None)

    for _ in range(2):
        feed(record(ana, "death", -3))
    death = now(ana).enrollment.activities.get(kind="death")
    assert now(ana).enrollment.activities.standing().filter(about=death).count() == 2
    correct(entry=now(ana), activity_id=death.pk, by=manager, note="Another patient's.")
    feed(record(ana, "death", -3))
    assert (state(ana), shown()) == ((Status.TO_REVIEW, []), [])


def test_a_death_recorded_by_hand_is_never_flagged_again(feed, entry_at, manager):
    ana = entry_at(1)
    record_death(entry=ana, by=manager, dated=START)
    feed(record(ana, "death", 0))
    assert (now(ana).rank, now(ana).worklist.size, shown()) == (None, 999, [])


def test_an_undo_takes_back_what_nobody_acted_on_and_a_later_refresh_raises_it_again(
    feed, entry_at, move, manager, undo
):
    called, dead, seen = (entry_at(n) for n in (1, 2, 3))
    for each in (called, dead):
        move(each, "claim", "enroll")
    feed()
    before = state(called), state(dead), now(dead).rank
    records = record(called, "stay", 1), record(dead, "death", 2), record(seen, "ed_visit", 3)
    refresh = feed(*records, change=without(dead))
    mark_seen(entry=now(seen), by=manager)
    undo(refresh)
    assert (state(called), state(dead), now(dead).rank) == before
    assert [event.kind for event in Event.objects.all()] == ["ed_visit"]

    feed(*records, change=without(dead))
    assert shown() == [("stay", 1), ("death", 2)]
    assert HOSPITAL_CALL in state(called)[1]
    assert state(dead) == (Status.DIED, [])


def test_a_refresh_raises_nothing_while_it_is_held_back_or_if_its_flip_fails(
    feed, entry_at, admin, run_jobs, monkeypatch
):
    ana = entry_at(1)
    death = record(ana, "death", -1)
    live = Worklist.objects.live(ana.worklist.program)
    with monkeypatch.context() as patch:
        patch.setattr("care.actions.events._keep_ledger", refuse)
        feed(death)
    held = feed(death, change=lambda frame: frame[:500])
    assert held.is_held
    assert Worklist.objects.live(live.program) == live
    assert not Event.objects.exists()
    assert not Enrollment.objects.exists()
    accept_refresh(refresh=held, reason="A clinic has closed.", by=admin)
    run_jobs()
    assert shown() == [("death", -1)]


def refuse(*_):
    raise InputError("The disk is full.")


def test_an_urgent_check_is_news_when_newly_met_but_not_when_newly_written(
    feed, entry_at, program, clinician, manager, run_jobs
):
    ana, bo = entry_at(500), entry_at(501)

    def high(*entries):
        ids = [each.patient.record_number for each in entries]
        return lambda frame: frame.assign(bmi=frame["bmi"].mask(frame["patient_id"].isin(ids), 70))

    feed(change=high(ana))
    checks = [
        Check(f"BMI {urgent}", (Item("bmi", above=60),), urgent=urgent) for urgent in (True, False)
    ]
    edit_draft(
        program=program,
        change=lambda draft: replace(draft, checks=tuple(checks)),
        summary="Added checks",
        by=clinician,
    )
    publish(program=program, note="Checks.", by=clinician)
    run_jobs()
    assert shown() == []
    assert now(ana).flagged_since is None
    assert (
        WorkDone(now(ana).worklist.program).funnel(now(ana).worklist)[0][1]
        == now(ana).worklist.flagged + 1
    )
    feed(change=high(ana, bo))
    assert [(e.patient, e.what) for e in Event.objects.all()] == [
        (bo.patient, "Urgent check: BMI True")
    ]
    feed()
    feed(change=high(ana, bo))
    assert Event.objects.count() == 1
    assert feed(change=high(entry_at(502)), as_of=START).applied_at
    assert Event.objects.count() == 1


def test_two_undos_keep_a_call_for_a_visit_that_someone_saw_as_a_stay(
    feed, entry_at, move, manager, undo
):
    ana = entry_at(1)
    move(ana, "claim", "enroll")
    refreshes = feed(record(ana, "ed_visit", -1)), feed(record(ana, "stay", -1))
    mark_seen(entry=now(ana), by=manager)
    for refresh in reversed(refreshes):
        undo(refresh)
    assert HOSPITAL_CALL in state(ana)[1]
    feed(record(ana, "stay", -1))
    assert shown() == []
