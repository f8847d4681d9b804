"""The API's lists and patients, against the worklist that they come from."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.db import IntegrityError
from django.utils import timezone

from asthma_portal.audit.models import AuditEvent, Listing, Roster
from asthma_portal.programs.models import Program, Role
from care.actions.draws import stop_draw
from care.actions.enrollments import record_death
from care.actions.events import mark_seen
from care.actions.tasks import add_note
from care.models.draws import DrawPlan
from care.patients.reading import Reader
from curation.actions import edit_draft, publish
from exchange.actions import make_token
from rules.items import Item
from rules.knowledge import Check
from tests.care.building.test_events import record
from tests.exchange.api.conftest import Api


def ids(items):
    return [each["patient_id"] for each in items]


def test_paging_is_steady_through_a_refresh_and_shows_deaths(
    api, worklist, entry_at, manager, feed, undo
):
    ranked = list(worklist.entries.order_by("rank").values_list("patient__record_number", "risk"))
    first, flagged = api.ask("worklist", limit=30), api.ask("worklist", only="flagged", limit=30)
    assert first["worklist"]["is_live"]
    record_death(entry=entry_at(40), by=manager)
    died_in_the_data = record(entry_at(50), "death", -1)
    refresh = feed(died_in_the_data, change=lambda rows: rows.assign(bmi=rows["bmi"].values[::-1]))

    second = api.ask("worklist", cursor=first["next_cursor"], limit=300)
    lines = first["items"] + api.rest_of(second)
    assert not second["worklist"]["is_live"]
    assert ids(lines) == [id for id, _ in ranked]
    for rank, (line, (_, risk)) in enumerate(zip(lines, ranked, strict=True), 1):
        told = line["status"], line["rank"], line["risk"], line["flagged"]
        dead = ("died", None, None, False)
        assert told == (dead if rank in (40, 50) else (None, rank, risk, rank <= 100))
    assert api.rest_of(flagged) == [line for line in lines if line["flagged"]]
    assert api.ask("worklist", cursor=f"worklist.{worklist.pk}.{10**14}")["items"] == []

    of_the_refresh = api.ask("worklist", limit=1)
    assert of_the_refresh["worklist"]["patients"] == 999
    undo(refresh)
    for page in (first, of_the_refresh):
        assert "Start again" in api.ask("worklist", 410, cursor=page["next_cursor"])["detail"]


def test_a_patient_is_what_their_page_explains(
    api, program, clinician, manager, run_jobs, entry_at
):
    check = Check("A smoker", (Item("smoker", above=0.5),), urgent=True)
    edit_draft(
        program=program,
        change=lambda draft: replace(draft, checks=(check,)),
        summary="A check",
        by=clinician,
    )
    publish(program=program, note="With a check.", by=clinician)
    run_jobs()
    lines = api.ask("worklist")["items"]
    smoker = next(line for line in lines if line["urgent_check"])
    other = next(line for line in reversed(lines) if not line["urgent_check"])
    for line in (smoker, other):
        shown = Reader(program, manager).patient(entry_at(line["rank"])).explanation
        told = api.ask(f"patients/{line['key']}")
        assert told == api.ask("patients", patient_id=line["patient_id"]) == told | line
        assert (told["risk"], told["worklist"]["release"]) == (shown.risk, 2)
        assert [each["sentence"] for each in told["reasons"]] == [r.sentence for r in shown.reasons]
        assert [each["name"] for each in told["interventions"]] == shown.interventions
        assert [each["name"] for each in told["checks"]] == ["A smoker"] * (line is smoker)
    told = api.ask(f"patients/{smoker['key']}")
    assert told["reasons"]
    assert {each["model_written"] for each in told["interventions"]} == {True}
    api.ask("patients", 404, patient_id=smoker["patient_id"].lstrip("0"))

    record_death(entry=entry_at(smoker["rank"]), by=manager)
    told = api.ask(f"patients/{smoker['key']}")
    assert (told["status"], told["risk"], told["urgent_check"]) == ("died", None, False)
    assert told["reasons"] == told["checks"] == told["interventions"] == []


def test_work_is_listed_and_a_poller_misses_none_of_it(api, entry_at, move, manager, feed):
    feed()
    one, two = entry_at(1), entry_at(2)
    first, second = one.patient.record_number, two.patient.record_number
    started, seen = timezone.now(), []
    cursor = api.ask("changes", since=started.isoformat())["poll_cursor"]

    def poll():
        nonlocal cursor
        before = len(seen)
        while (page := api.ask("changes", cursor=cursor, limit=2))["items"]:
            seen.extend(page["items"])
            cursor = page["poll_cursor"]
        return [(each["kind"], each["patient_id"]) for each in seen[before:]]

    move(one, "claim", "enroll", interventions=["A visit"])
    move(two, "claim")
    kinds = ["claim", "plan", "enroll"]
    assert poll() == [*((kind, first) for kind in kinds), ("claim", second)]
    assert poll() == []
    feed(record(one, "ed_visit", 3), record(two, "stay", 4))
    assert poll() == [("went_live", None), ("task", first)]
    two = type(two).objects.live(two.worklist.program, two.patient.key)
    mark_seen(entry=two, by=manager)
    assert poll() == [("events_seen", second)]
    assert api.rest_of(api.ask("changes", since=started.isoformat(), limit=3)) == seen
    assert api.ask("changes", since="9999-12-31T23:59:59-23:00")["items"] == []

    assert ids(api.rest_of(api.ask("enrollments", limit=1))) == [first, second]
    [enrolled] = api.ask("enrollments", status="enrolled")["items"]
    assert enrolled["owner"] == "manager"
    assert enrolled["plan"] == [{"intervention": "A visit", "done_at": None}]
    tasks = api.rest_of(api.ask("tasks", limit=2))
    assert [(each["patient_id"], each["name"]) for each in tasks] == [
        (first, "Check in"),
        (second, "Call the patient"),
        (first, "Call after the hospital visit"),
    ]
    assert sorted(ids(api.rest_of(api.ask("events", limit=1)))) == sorted([first, second])
    assert api.ask("events", since=(timezone.now() + timedelta(1)).isoformat())["items"] == []
    [visit] = api.ask("events", only="open")["items"]
    told = api.ask("patients", patient_id=first)
    assert (told["events"], told["enrollment"], len(told["tasks"])) == ([visit], enrolled, 2)


def test_those_drawn_to_wait_are_said_to(api, program, worklist, admin, entry_at):
    terms = ("sixths_offered", "highest_percent", "visit_cost", "reduction_percent", "power")
    plan = DrawPlan.objects.create(
        program=program,
        approved_by="The board",
        started_by=admin,
        ends_on=timezone.localdate() + timedelta(400),
        **dict.fromkeys(terms, 3),
    )
    waiting = entry_at(2).patient
    plan.draws.create(patient=waiting, drawn_on=plan.started_on, risk=0.5, group="waiting")
    assert [line["draw"] for line in api.ask("worklist", limit=2)["items"]] == [None, "waiting"]
    assert api.ask(f"patients/{waiting.key}")["draw"] == "waiting"
    stop_draw(program=program, plan_id=plan.pk, reason="Places came free.", by=admin)
    assert api.ask("changes")["items"][-1]["kind"] == "draw_stopped"
    assert api.ask(f"patients/{waiting.key}")["draw"] is None


def test_every_patient_returned_is_audited_under_the_token(
    api, entry_at, admin, manager, client_for
):
    def readings(rank):
        asked = {"patient": entry_at(rank).patient.record_number, "member": "Registry"}
        page = client_for(admin).post("/asthma/audit/", asked, follow=True)
        lines = [event for event, _ in page.context["lines"]]
        assert page.text.count("<td>Registry (token)</td>") == len(lines)
        return [event.details.get("what", event.event) for event in reversed(lines)]

    add_note(entry=entry_at(700), note="Seen.", by=manager)
    for limit in (600, 600, 2):
        api.ask("worklist", limit=limit)
    for address in (f"patients/{entry_at(700).patient.key}", "enrollments", "changes", "tasks"):
        api.ask(address)

    assert readings(2) == ["care.worklist_viewed"] * 3
    assert readings(600) == ["care.worklist_viewed"] * 2
    assert readings(601) == []
    assert readings(700) == ["care.patient_viewed", "enrollments", "changes"]
    assert len(Roster.objects.get().patients) < 1_500
    assert Listing.objects.count() == 4
    with pytest.raises(IntegrityError, match="append-only"):
        Roster.objects.update(patients=b"")


def test_another_programs_token_gets_nothing(api, entry_at, move, member):
    other = Program.objects.create(name="Other", slug="other")
    theirs = Api(make_token(program=other, name="T", by=member("o", Role.ADMIN, program=other))[1])
    entry = entry_at(1)
    for each in (entry, entry_at(2)):
        move(each, "claim")

    assert "no worklist" in theirs.ask("worklist", 404)["detail"]
    theirs.ask(f"patients/{entry.patient.key}", 404)
    theirs.ask("patients", 404, patient_id=entry.patient.record_number)
    assert theirs.refer(entry).status_code == 404
    for address in ("worklist", "enrollments", "tasks", "changes"):
        cursor = api.ask(address, limit=1)["next_cursor"]
        theirs.ask(address, 404, cursor=cursor)
        api.ask("events", 404, cursor=cursor)
    for address in ("enrollments", "tasks", "events", "changes"):
        assert theirs.ask(address)["items"] == []
    theirs.ask("changes", 404, cursor=f"changes.{other.pk}.1")
    assert not AuditEvent.objects.filter(details__token="T").exists()
