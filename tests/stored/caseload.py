"""A program that has run for over a year, and the answers that it must give in every release."""

import json
from dataclasses import asdict, replace
from datetime import date, timedelta

import pandas as pd
from django.test import Client
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.accounts.events import AccountEvent
from asthma_portal.administration.actions import add_member
from asthma_portal.audit.search import AuditSearchForm
from asthma_portal.jobs.running import run_waiting_jobs
from asthma_portal.programs.models import Program, Role
from benchmarks.drivers.stand_in_ehr import StandInEhr, patient_view
from care.actions import tasks
from care.actions.cards import write_card_text
from care.actions.contacts import change_contacts
from care.actions.covers import arrange_cover
from care.actions.draws import start_draw
from care.actions.enrollments import decide
from care.actions.exports import start_export
from care.actions.flagging import add_exclusion
from care.actions.questions import ask
from care.actions.referrals import refer_once
from care.actions.refreshes import start_undo
from care.effect.findings import findings
from care.models import CardText, DrawPlan, EhrSettings, Worklist
from care.models.past_risks import risk_history
from care.monitoring.history import findings_of, outcome_history
from care.patients.reading import Reader
from care.scheduled_refresh import refresh_now
from care.workflow import MOVES, Call
from cohorts.actions import store_cohort
from cohorts.mapping.actions import map_codes
from cohorts.models import CodeMapping, Patient
from cohorts.tables import from_frame
from curation.actions import edit_draft, publish
from exchange.actions import make_token
from exchange.cds.actions import save_ehr_settings
from exchange.models import Token
from rules.items import Item
from rules.knowledge import Check, with_suggestions
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import ModelSettings, Settings
from scoring.worklist.flagging import Exclusion
from tests.clock import on
from tests.examples import COLUMNS, example_frame

ROWS = 1_200
LAST_DAY = date(2026, 6, 22)
SECRET = f"portal_{'0' * 64}"


def fill_caseload(by):
    program = Program.objects.create(name="Caseload", slug="caseload")
    for role in Role:
        program.memberships.create(user=by, role=role)
    with on(date(2025, 2, 3)):
        _publish(program, by)
        _draw(program, by, until=date(2025, 12, 31))
        _work(program, by)
    with on(date(2026, 1, 20)):
        table = from_frame(_a_year_on(), COLUMNS)
        refresh_now(store_cohort(table=table, name="A year on", program=program, by=by), by)
    for month in range(2, 7):
        with on(date(2026, month, 20)):
            last = _refresh_with_dates(program, by, month)
            if month == 2:
                _draw(program, by, until=date(2028, 2, 20))
    with on(LAST_DAY):
        start_undo(refresh=last, by=by)
        run_waiting_jobs()
        _connect(program, by)
    assert Worklist.objects.filter(program=program, is_packed=True, cohort=None).exists()


def answers(by):
    """As JSON values, on the program's last day. Reading adds to the audit log, so it is first."""
    program = Program.objects.get(slug="caseload")
    live, reader = Worklist.objects.live(program), Reader(program, by)
    asked = {"patient": live.entries.get(rank=60).patient.record_number}
    api = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {SECRET}"})
    with on(LAST_DAY):
        found = {
            "audit": [each.event for each in AuditSearchForm(asked, program).latest(50)],
            "past risks": {
                id: risk_history(key) for id, key in Patient.objects.keys(program).items()
            },
            **{
                what: list(map(json.loads, reader.file(what, "jsonl")[0].splitlines()))
                for what in ("worklist", "activity")
            },
            **{what: api.get(f"/api/v1/{what}").json()["items"] for what in ("tasks", "events")},
            "draws": [
                list(map(asdict, findings(plan, live).groups)) for plan in DrawPlan.objects.all()
            ],
            "monitoring": asdict(findings_of(program)),
            "outcomes": outcome_history(program).rows.to_pylist(),
            "checks": [check.name for check in live.release.knowledge.checks],
            "mapping": CodeMapping.objects.meanings(program, "visit"),
            "card": CardText.objects.in_force(live.release).owner,
        }
    assert all(found.values())
    return json.loads(json.dumps(found, default=str))


def _publish(program, by):
    who = {"program": program, "by": by}
    cohort = store_cohort(table=from_frame(example_frame(ROWS), COLUMNS), name="Years", **who)
    settings = Settings(model=ModelSettings(top_features=4))
    analysis = start_analysis(cohort=cohort, by=by, settings=settings)
    run_waiting_jobs()
    binning = analysis.rule_set().binning
    check = Check("Many ED visits", (Item("ed_visits", above=2),), urgent=True)
    edit_draft(
        change=lambda draft: replace(with_suggestions(draft, binning), checks=(check,)),
        summary="Accepted",
        **who,
    )
    add_exclusion(exclusion=Exclusion("The oldest", (Item("age", above=82),)), **who)
    write_card_text(release=publish(note="Synthetic.", **who), text={"owner": "Nobody"}, by=by)
    run_waiting_jobs()


def _draw(program, by, until):
    terms = {"sixths_offered": 3, "highest_percent": 10, "visit_cost": 2_000, "power": 0.1}
    plan = DrawPlan(
        program=program, approved_by="Nobody", ends_on=until, reduction_percent=30, **terms
    )
    start_draw(plan=plan, by=by)


def _work(program, by):
    who, today = {"program": program, "by": by}, timezone.localdate()
    first, second = Worklist.objects.live(program).entries.in_full().order_by("rank")[:2]
    on_first = {"entry": first, "by": by}
    decide(move=MOVES["claim"], **on_first)
    tasks.record_call(result=Call.REACHED, minutes=5, **on_first)
    decide(move=MOVES["enroll"], interventions=["A call"], **on_first)
    tasks.add_task(name="Mail the plan", due=today + timedelta(7), **on_first)
    tasks.record_score(test="ACT", score=14, **on_first)
    change_contacts(language="Spanish", **on_first)
    ask(note="Should the dose go up?", **on_first)
    refer_once(entry=second, by=audit.Client("token", "Registry"), note="Né à terme.")
    away, _ = add_member(username="away", name="Test Away", roles=[Role.CARE_MANAGER], **who)
    arrange_cover(program=program, away=away, covered_by=by, first_day=today, last_day=today, by=by)
    audit.record(AccountEvent.SIGNED_IN, by=by, program=None)


def _a_year_on():
    frame = example_frame(ROWS, seed=1)
    return frame.assign(year=frame["year"] + 1)


def _refresh_with_dates(program, by, month):
    """Each month a patient leaves, one dies, and a tenth are in the hospital."""
    frame, today = _a_year_on().query("year == 2025").reset_index()[month:], timezone.localdate()
    lately = pd.Series(pd.Timestamp(today - timedelta(3)), frame.index)
    frame = frame.drop(columns="index").assign(
        visit=lately.where(frame.index % 10 == month), died=lately.where(frame.index == 100 + month)
    )
    table = from_frame(frame, replace(COLUMNS, last_hospital_visit="visit", death_date="died"))
    cohort = store_cohort(table=table, name="Monthly", as_of=today, program=program, by=by)
    return refresh_now(cohort, by, owns_cohort=True)


def _connect(program, by):
    """Other systems call, and a list is read and exported."""
    who, live = {"program": program, "by": by}, Worklist.objects.live(program)
    map_codes(kind="visit", meanings={"Bay 4": "ed"}, **who)
    make_token(name="Registry", **who)
    Token.objects.update(digest=Token.digest_of(SECRET))
    save_ehr_settings(settings=EhrSettings(program=program, mrn_system="urn:oid:1.2.3"), by=by)
    Patient.objects.set_fhir_ids(program, {live.entries.get(rank=1).patient.record_number: "e1"})
    ehr, service = StandInEhr(), "/cds-services/caseload"
    ehr.register(program, by)
    headers = ehr.headers(f"http://localhost{service}")
    client = Client(SERVER_NAME="localhost", headers=headers)
    assert client.post(service, patient_view("e1"), "application/json").json()["cards"]
    keys = list(live.entries.filter(rank__lte=60).values_list("pk", flat=True))
    Reader(program, by).entries(keys[-50:])
    start_export(worklist=live, keys=keys, view="everyone", format="csv", by=by)
    run_waiting_jobs()
