"""Who is drawn, who waits, and what ends a wait."""

import csv
import io
from dataclasses import replace

import pytest
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.urls import reverse

from asthma_portal.errors import InputError
from care.actions.draws import stop_draw
from care.actions.enrollments import TAKEN, assign, correct, refer
from care.actions.events import mark_seen
from care.actions.refreshes import start_undo
from care.models import Draw, DrawPlan, Entry
from curation.actions import edit_draft, publish
from rules.items import Item
from rules.knowledge import Check
from tests.care.effect.conftest import ids


def turn(entry):
    return Draw.objects.turn_of(entry.patient)


def groups():
    return set(Draw.objects.values_list("patient", "group", "risk", "drawn_on"))


def test_the_list_offers_the_drawn_first_and_those_in_need_or_in_care_stay_outside(
    start, drawn, entry_at, move, listed, manager, clinician, program, client_for
):
    move(entry_at(20), "claim", "enroll")
    refer(entry=entry_at(21), by=clinician, note="Worried.")
    move(entry_at(22), "claim")
    move(entry_at(23), "rule_out")
    assert not Draw.objects.exists()
    by_rank = listed(manager)
    start()
    first, waiting, outside = map(drawn, ("first", "waiting", "outside"))
    assert [each.rank for each in outside] == [*range(1, 11), 20, 21, 22, 23]
    assert len(first + waiting) == 86
    assert abs(len(first) - len(waiting)) <= 2
    ahead = [id for id in by_rank if id not in ids(waiting)]
    assert listed(manager) == ahead + ids(waiting)
    assert listed(manager, view="waiting") == ids(waiting)
    assert not set(listed(manager, view="new")) & set(ids(waiting))
    assert listed(manager, view="everyone")[:100] == by_rank

    export = reverse("care:export", args=[program.slug])
    text = client_for(manager).post(export, {"view": "everyone"}).content.decode("utf-8-sig")
    said = {row["Patient ID"]: row["Draw"] for row in csv.DictReader(io.StringIO(text))}
    expected = dict.fromkeys(ids(first), "Offered first") | dict.fromkeys(ids(waiting), "Waiting")
    assert {id: label for id, label in said.items() if label} == expected
    again = Draw.objects.first()
    again.pk = None
    with pytest.raises(IntegrityError), transaction.atomic():
        again.save()


def test_a_waiting_patient_is_taken_by_any_route_but_only_with_a_reason(
    start, drawn, move, manager, colleague, program, client_for
):
    start()
    ana, bo, cy, di, ed, *_ = drawn("waiting")
    before, several = groups(), reverse("care:act_on_several", args=[program.slug])
    routes = {
        ana: lambda note: move(ana, "claim", note=note),
        bo: lambda note: move(bo, "defer", note=note),
        cy: lambda note: assign(entry=cy, owner=colleague, by=manager, note=note),
    }
    for entry, take in routes.items():
        with pytest.raises(InputError, match="say why in the note"):
            take(" ")
        assert turn(entry) == "waiting"
        line = take("Phoned us, breathless.")
        assert turn(entry) == "wait_ended"
    assert (line.reason, line.note) == (TAKEN, "Phoned us, breathless.")
    move(ana, "enroll")
    correct(entry=cy, activity_id=line.pk, by=manager, note="The wrong patient.")
    assert turn(cy) == "waiting"

    client, ticked = client_for(manager), {"entries": [di.pk, drawn("first")[0].pk]}
    answer = client.post(several, ticked | {"action": "claim:"}).text
    assert "Saved for 1 patient" in answer
    assert "waiting by the draw" in answer
    client.post(several, {"entries": di.pk, "action": "claim:", "note": "Places are free."})
    assert turn(di) == "wait_ended"
    move(ed, "rule_out")
    assert groups() == before


def test_no_refresh_undo_or_release_redraws_and_need_ends_a_wait_at_once(
    wait, start, drawn, feed, listed, entry_at, program, admin, manager, clinician, run_jobs
):
    feed()
    start()
    before = groups()
    *_, visited, referred, urgent, worse, still = drawn("waiting")
    newcomer, in_hospital = entry_at(101), entry_at(102)

    def changed(frame):
        frame = frame.set_index("patient_id")
        frame.loc[ids([urgent]), "bmi"] = 70
        for to, of in {
            worse: entry_at(1),
            newcomer: entry_at(40),
            in_hospital: entry_at(40),
        }.items():
            own = frame.columns.drop("name")
            frame.loc[to.patient.record_number, own] = frame.loc[of.patient.record_number, own]
        return frame.reset_index()

    wait(7)
    refer(entry=referred, by=clinician, note="Worried.")
    assert turn(referred) == "wait_ended"
    refresh = feed(ids([visited, in_hospital]), changed)
    mark_seen(entry=Entry.objects.live(program, visited.patient.key), by=manager)
    assert Draw.objects.get(patient=in_hospital.patient).group == "outside"
    assert turn(newcomer) in ("offered_first", "waiting")
    assert turn(urgent) == "waiting"
    checks = (Check("Very high BMI", (Item("bmi", above=60),), urgent=True),)
    who = {"program": program, "by": clinician}
    edit_draft(change=lambda draft: replace(draft, checks=checks), summary="A check", **who)
    publish(note="A check.", **who)
    run_jobs()
    surfaced = [visited, referred, urgent, worse]
    assert {turn(each) for each in surfaced} == {"wait_ended"}
    assert set(ids([referred, urgent, worse])) <= set(listed(manager, view="new"))
    after = groups()
    assert before < after

    start_undo(refresh=refresh, by=admin)
    run_jobs()
    assert groups() == after
    assert turn(still) == "waiting"
    wait(358)
    assert turn(still) == ""


def test_stopping_ends_every_wait_and_keeps_what_was_drawn(
    wait, start, drawn, move, listed, program, admin, manager
):
    plan = start()
    before, waiting = groups(), drawn("waiting")
    with pytest.raises(InputError, match="already running"):
        start()
    with pytest.raises(PermissionDenied):
        stop_draw(program=program, plan_id=plan.pk, reason="No.", by=manager)
    with pytest.raises(InputError, match="already ended"):
        stop_draw(program=program, plan_id=plan.pk + 1, reason="Another.", by=admin)
    stop_draw(program=program, plan_id=plan.pk, reason="More places.", by=admin)
    assert listed(manager, view="waiting") == []
    move(waiting[0], "claim")
    start(days=30)
    assert groups() == before
    wait(30)
    assert DrawPlan.objects.running(program.pk) is None
