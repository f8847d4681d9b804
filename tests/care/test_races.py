"""Two people, or two workers, who act at once: on PostgreSQL, each through a process of their own.

No race is left to chance. Every write is audited, so the test locks the audit log. The first
party stops there, its work done but not committed. The second then gets as far as it can, and
only then does the log open. Without the portal's own locks, both act on what they read before.
"""

import html
import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from subprocess import PIPE
from types import SimpleNamespace
from urllib.request import Request, urlopen
from uuid import uuid4

import psycopg
import pytest
import requests
from django.conf import settings
from django.db import connection, connections, transaction
from django.utils import timezone
from django.utils.html import strip_tags

from asthma_portal.audit.models import AuditEvent
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Membership, Program, Role, User
from benchmarks.drivers import services
from benchmarks.drivers.stand_in_ehr import StandInEhr, patient_view
from care.actions.refreshes import start_refresh, start_undo
from care.actions.tasks import add_note, record_call
from care.models import Activity, DrawPlan, Enrollment, Entry, Refresh, Worklist
from care.monitoring.history import findings_of
from care.results.figures import Dates, WorkDone
from care.workflow import Call
from cohorts.models import Cohort, Patient
from curation.models import Draft, Edit, Release
from curation.workbench import Workbench
from exchange.actions import make_token
from scoring.models import Analysis
from tests.fixtures.installations import Installation, next_address
from tests.needs import need

pytestmark = pytest.mark.untraced
CSRF = "t" * 32
HIDDEN = r'<input type="hidden" name="(\w+)" value="([^"]*)"'
WAITING = "SELECT count(DISTINCT pid) FROM pg_locks WHERE NOT granted"
WORKER = """
import sys
from asthma_portal.jobs.running import run_job
from care.building.retention import delete_unneeded
for line in sys.stdin:
    try:
        exec(line, globals() | locals())
        print("Done", flush=True)
    except Exception as error:
        print(type(error).__name__, flush=True)
"""


@pytest.fixture(scope="module")
def portal():
    """It shares this process's files and secret key. No job runs until a test says so."""
    need("postgres", path=services.PATH)
    with ExitStack() as running:
        url = running.enter_context(services.postgresql())
        # A long lease, since a heartbeat that waits for its job's row would count as a party.
        quiet = {"CELERY_BROKER_URL": "memory://", "JOB_LEASE_SECONDS": "3600"}
        own = Installation(settings.DATA_DIR, DATABASE_URL=url, WEB_PROCESSES="1", **quiet)
        shell = partial(own.started, "shell", "-v0", "-c", WORKER, stdin=PIPE)
        serve = partial(own.started, "serve", "--no-workers", "--port", "0")
        addresses = [next_address(running.enter_context(serve())) for _ in range(2)]
        yield SimpleNamespace(
            url=url,
            addresses=[address.rstrip("/") for address in addresses],
            workers=[running.enter_context(shell()) for _ in range(2)],
        )


@pytest.fixture
def db(portal, django_db_blocker):
    """Replaces pytest-django's, so that the usual fixtures commit to the portal's database."""
    address = psycopg.conninfo.conninfo_to_dict(portal.url)
    postgresql = {"ENGINE": "django.db.backends.postgresql", "NAME": address.pop("dbname")}
    postgresql |= {"OPTIONS": {}} | {name.upper(): value for name, value in address.items()}
    sqlite = connections["default"]
    with django_db_blocker.unblock(), pytest.MonkeyPatch.context() as patch:
        patch.setitem(connections.settings, "default", sqlite.settings_dict | postgresql)
        del connections["default"]
        yield
        Job.objects.filter(status__in=Job.ACTIVE).update(status=Job.Status.CANCELED)
        connection.close()
    connections["default"] = sqlite


@pytest.fixture
def program(db):
    """The audit log cannot be emptied, so each test has a program of its own."""
    return Program.objects.create(name="Asthma care", slug=uuid4().hex[:8])


@pytest.fixture
def member(program):
    def make(name, role):
        user = User.objects.create_user(f"{name}-{program.slug}")
        Membership.objects.create(program=program, user=user, role=role)
        return user

    return make


@pytest.fixture
def admins(admin, member):
    return admin, member("second", Role.ADMIN)


@pytest.fixture
def clinicians(clinician, member):
    return clinician, member("second", Role.CLINICIAN)


@pytest.fixture
def race(portal):
    """race(first, second) has what each of them returned. The first gets there first.

    Afterwards, `race.queued` says whether the second had to wait for the first.
    """

    def run(*parties, stopped_at=AuditEvent):
        with ThreadPoolExecutor(2) as pool, psycopg.connect(portal.url) as gate:
            gate.execute(f"LOCK TABLE {stopped_at._meta.db_table} IN SHARE MODE")
            first = pool.submit(parties[0])
            services.wait_for(lambda: first.done() or gate.execute(WAITING).fetchone() == (1,), 60)
            assert not first.done(), first.result()
            second = pool.submit(parties[1])
            services.wait_for(lambda: second.done() or gate.execute(WAITING).fetchone() == (2,), 60)
            run.queued = gate.execute(f"{WAITING} AND locktype != 'relation'").fetchone() == (1,)
        return first.result(), second.result()

    return run


@pytest.fixture
def form(portal, program, client_for):
    """form(0, user, path, ...) opens a page on that web process, and returns what sends it.

    It is sent `to` another path if one is given, and returns the text of the page that follows.
    """

    def open_page(server, user, path, to=None, **fields):
        root = f"{portal.addresses[server]}/{program.slug}/"
        session = requests.Session()
        session.trust_env = False
        session.cookies["sessionid"] = client_for(user).cookies["sessionid"].value
        session.cookies["csrftoken"] = CSRF
        page = session.get(root + path, timeout=60)
        assert page.status_code == 200
        sent = dict(re.findall(HIDDEN, page.text)) | fields

        def send():
            with session:
                answer = session.post(root + (to or path), sent, timeout=60)
            assert answer.status_code < 500
            return " ".join(html.unescape(strip_tags(answer.text)).split())

        return send

    return open_page


@pytest.fixture
def both(race, form):
    """both(users, path, ...) races two users who send the same form."""

    def send(users, path, **fields):
        return race(*(form(server, user, path, **fields) for server, user in enumerate(users)))

    return send


@pytest.fixture
def act(form):
    def on_patient(server, user, entry, **fields):
        path = f"worklist/{entry.patient.key}/"
        seen = Enrollment.objects.get(patient=entry.patient).fingerprint
        return form(server, user, path, to=f"{path}act/", entry=entry.pk, seen=seen, **fields)

    return on_patient


@pytest.fixture
def in_workers(portal, race):
    """in_workers(code, code) races a line of Python in each of two worker processes."""

    def run(worker, code):
        print(code, file=worker.stdin, flush=True)
        return worker.stdout.readline().strip()

    def run_both(*lines, **options):
        pairs = zip(portal.workers, lines, strict=True)
        return race(*(partial(run, *pair) for pair in pairs), **options)

    return run_both


def history(entry):
    own = Activity.objects.filter(enrollment__patient=entry.patient)
    return [(line.kind, line.by) for line in own.order_by("pk")]


def jobs(program, kind):
    return list(Job.objects.filter(program=program, kind=kind).order_by("pk"))


def running(*jobs):
    return [f"run_job({job.pk})" for job in jobs]


def test_one_patient_is_claimed_or_assigned_once(race, act, entry_at, manager, colleague):
    managers, claimed, assigned = (manager, colleague), entry_at(1), entry_at(2)
    for entry in (claimed, assigned):  # Or the insert of a first enrollment would make them wait.
        Enrollment.objects.create(program=entry.worklist.program, patient=entry.patient)
    _, late = race(
        *(act(n, by, claimed, verb="decide", move="claim") for n, by in enumerate(managers))
    )
    assert f"{manager} already has this patient" in late
    assert history(claimed) == [("decision", manager)]

    _, late = race(
        *(act(n, by, assigned, verb="assign", owner=by.pk) for n, by in enumerate(managers))
    )
    assert f"They are now “To review”, with {manager}" in late
    assert history(assigned) == [("assignment", manager)]


def test_one_of_two_patients_gets_the_last_place(
    race, act, move, entry_at, program, manager, colleague
):
    Program.objects.filter(pk=program.pk).update(capacity=1)
    calls = [(manager, entry_at(1)), (colleague, entry_at(2))]
    for by, entry in calls:
        move(entry, "claim", by=by)
    _, late = race(*(act(n, *call, verb="decide", move="enroll") for n, call in enumerate(calls)))
    assert "Every place in the program is taken" in late
    own = Enrollment.objects.filter(program=program).order_by("pk")
    assert list(own.values_list("status", "place")) == [("enrolled", 1), ("contacting", None)]


@pytest.fixture
def noting(act, entry_at):
    def on_patient(server, user, rank):
        entry = entry_at(rank)
        Enrollment.objects.get_or_create(program=entry.worklist.program, patient=entry.patient)
        return act(server, user, entry, verb="note", note="Called.")

    return on_patient


def test_work_on_a_patient_waits_only_for_the_same_patient(
    race, noting, form, manager, colleague, clinician
):
    race(noting(0, manager, 1), noting(1, colleague, 2))
    assert not race.queued
    race(form(0, clinician, "workbench/features/0/", do="attach", name="A"), noting(1, manager, 1))
    assert not race.queued
    race(noting(0, manager, 1), noting(1, colleague, 1))
    assert race.queued


def test_work_follows_a_role_or_a_capacity_that_is_just_changing(
    race, noting, form, act, move, entry_at, program, admin, manager, colleague
):
    race(form(0, admin, f"members/{colleague.pk}/"), noting(1, colleague, 3))
    assert history(entry_at(3)) == []

    move(entry_at(1), "claim", by=manager)
    move(entry_at(1), "enroll", by=manager)
    move(entry_at(2), "claim", by=manager)
    shown = {"name": program.name, "outcome_words": program.outcome_words}
    _, late = race(
        form(0, admin, "settings/", capacity=1, **shown),
        act(1, manager, entry_at(2), verb="decide", move="enroll"),
    )
    assert "Every place in the program is taken" in late


def test_a_poll_for_changes_misses_none_that_commits_late(
    portal, noting, entry_at, program, admin, manager
):
    ask = f"{portal.addresses[0]}/api/v1/changes"
    secret = make_token(program=program, name="Registry", by=admin)[1]
    poll = Request(ask, headers={"Authorization": f"Bearer {secret}"})
    overtake, late = noting(1, manager, 2), entry_at(1)
    with ThreadPoolExecutor() as pool, transaction.atomic():
        add_note(entry=late, by=manager, note="Slow.")
        overtake()
        answer = pool.submit(lambda: json.load(urlopen(poll, timeout=60)))
        count = partial(connection.connection.execute, WAITING)
        services.wait_for(lambda: answer.done() or count().fetchone() == (1,), 60)
    assert answer.result()["items"][-2]["key"] == str(late.patient.key)


def test_two_publications_make_one_release(both, reviewed, program, clinicians):
    _, late = both(clinicians, "workbench/publish/", note="Reviewed.")
    assert "has just published release 1" in late
    assert Release.objects.get(program=program).by == clinicians[0]
    assert len(jobs(program, "care.build_worklist")) == 1


def test_of_two_edits_of_a_draft_none_is_lost(race, form, analysis, program, clinicians):
    def bench():
        return Workbench(Draft.objects.of(program), analysis)

    def click(server, feature, do):
        url = next(each.url for each in bench().features if each.name == feature)
        return form(server, clinicians[server], url.removeprefix(f"/{program.slug}/"), do=do)

    item = bench().binning.items_of["smoker"][-1]
    _, late = race(click(0, "smoker", f"allow:{item}"), click(1, "smoker", f"disallow:{item}"))
    assert "changed this while you had it open" in late
    assert (bench().marks[item].allowed, Edit.objects.filter(program=program).count()) == (True, 1)

    race(click(0, "bmi", "accept"), click(1, "age", "accept"))
    assert bench().reviewed == 2


def test_two_admins_settings_are_merged_unless_they_clash(race, form, program, admins):
    def save(server, **changes):
        program.refresh_from_db()
        shown = {name: getattr(program, name) for name in ("name", "outcome_words", "capacity")}
        return form(server, admins[server], "settings/", **shown | changes)

    race(save(0, name="Lung care"), save(1, capacity=7))
    _, late = race(save(0, capacity=8), save(1, capacity=9))
    assert "This was changed to “8” while you had the form open" in late
    program.refresh_from_db()
    assert (program.name, program.capacity) == ("Lung care", 8)


def test_the_last_two_admins_cannot_both_leave(race, form, program, admins):
    _, late = race(*(form(n, user, f"members/{user.pk}/") for n, user in enumerate(admins)))
    assert "A program needs an admin" in late
    assert list(program.members(Role.ADMIN)) == [admins[1]]


def test_the_last_two_admins_cannot_remove_each_other(race, form, program, admins):
    race(*(form(n, user, f"members/{admins[1 - n].pk}/") for n, user in enumerate(admins)))
    assert list(program.members(Role.ADMIN)) == [admins[0]]


@pytest.mark.parametrize("first_to_finish", ["older", "newer"])
def test_of_two_refreshes_the_newer_ends_up_live(
    race, form, in_workers, worklist, program, admins, next_year, first_to_finish
):
    cohorts = next_year(), next_year()
    race(*(form(n, admins[n], "refresh/", cohort=cohorts[n].pk) for n in range(2)))
    older, newer = Refresh.objects.filter(program=program).order_by("pk")
    order = (older, newer) if first_to_finish == "older" else (newer, older)
    assert in_workers(*running(*(each.job for each in order))) == ("Done", "Done")

    live = Worklist.objects.live(program)
    assert (live.refresh, live.entries.count()) == (newer, 1_000)
    if first_to_finish == "older":
        assert live.refresh.replaced.refresh == older
    else:
        assert live.refresh.replaced == worklist
        assert "Newer data has gone live" in Job.objects.get(pk=older.job_id).reason


def test_a_held_refresh_is_accepted_once(both, worklist, program, admins, next_year, refresh_with):
    held = refresh_with(next_year(lambda frame: frame.assign(name="")))
    _, late = both(admins, "refresh/", to=f"refresh/{held.pk}/accept/", reason="No names.")
    assert "A colleague may have accepted it" in late
    held.refresh_from_db()
    assert (held.accepted_by, jobs(program, "care.refresh")[1:]) == (admins[0], [held.job])


def test_an_undo_that_a_refresh_overtakes_is_refused(
    race, form, in_workers, worklist, program, admins, next_year, refresh_with
):
    first, newer = refresh_with(next_year()), next_year()
    race(
        form(0, admins[0], "refresh/", to=f"refresh/{first.pk}/undo/"),
        form(1, admins[1], "refresh/", cohort=newer.pk),
    )
    [undo], refresh = jobs(program, "care.undo_refresh"), jobs(program, "care.refresh")[-1]
    assert in_workers(*running(refresh, undo)) == ("Done", "Done")
    first.refresh_from_db()
    assert (Worklist.objects.live(program).cohort, first.undone_at) == (newer, None)
    assert "Only the refresh that the worklist shows now" in Job.objects.get(pk=undo.pk).reason


def test_one_draw_starts_and_nobody_is_drawn_twice_by_refreshes_and_an_undo(
    both, in_workers, worklist, program, admins, next_year
):
    _, late = both(admins, "results/effect/plan/", approved_by="The board", visit_cost=900)
    assert "A draw is already running" in late
    draws = DrawPlan.objects.get(program=program).draws.values_list("patient", "group")
    at_the_start = set(draws.all())
    refreshes = [start_refresh(cohort=next_year(), by=admins[0]) for _ in range(2)]
    assert in_workers(*running(*(each.job for each in refreshes))) == ("Done", "Done")
    start_undo(refresh=Worklist.objects.live(program).refresh, by=admins[0])
    last = start_refresh(cohort=next_year(), by=admins[0])
    undo = jobs(program, "care.undo_refresh")[0]
    assert in_workers(*running(undo, last.job)) == ("Done", "Done")

    live = Worklist.objects.live(program)
    flagged = {*worklist.flagged_since(), *live.flagged_since()}
    assert (live.refresh, set(dict(draws.all()))) == (last, flagged)
    assert at_the_start < set(draws.all())
    assert findings_of(program).lists[0].looks[0].everyone.known == 1_000


def test_a_jwt_that_reaches_two_processes_at_once_gets_one_card(
    race, portal, entry_at, program, admin
):
    ehr, url = StandInEhr(), f"{portal.addresses[0]}/cds-services/{program.slug}"
    ehr.register(program, admin)
    Patient.objects.set_fhir_ids(program, {entry_at(1).patient.record_number: "e1"})
    headers = ehr.headers(url) | {"Host": url.split("/")[2]}

    def call(address):
        with requests.Session() as session:
            session.trust_env = False
            to = f"{address}/cds-services/{program.slug}"
            return session.post(to, json=patient_view("e1"), headers=headers, timeout=60).json()

    first, second = race(*(partial(call, address) for address in portal.addresses))
    assert "Flagged" in first["cards"][0]["summary"]
    assert "used before" in second["detail"]


def test_a_refresh_that_an_undo_overtakes_follows_on_from_it(
    in_workers, worklist, program, admin, next_year, refresh_with
):
    start_undo(refresh=refresh_with(next_year()), by=admin)
    refresh = start_refresh(cohort=next_year(), by=admin)
    undo = jobs(program, "care.undo_refresh")[0]
    assert in_workers(*running(undo, refresh.job)) == ("Done", "Done")
    live = Worklist.objects.live(program)
    assert (live.refresh, live.refresh.replaced.cohort) == (refresh, worklist.cohort)


@pytest.fixture
def deleting(form, admins):
    return lambda cohort: form(0, admins[0], "cohorts/", to=f"cohorts/{cohort.pk}/delete/")


@pytest.fixture
def analyzing(form, admins, client_for, program):
    def start(cohort):
        blank = client_for(admins[1]).get(f"/{program.slug}/analyses/new/").context["form"]
        shown = {field.name: field.value() for field in blank if field.value() is not False}
        return form(1, admins[1], "analyses/new/", **shown | {"cohort": cohort.pk})

    return start


def test_a_cohort_that_an_analysis_is_taking_is_not_deleted(race, deleting, analyzing, cohort):
    _, late = race(analyzing(cohort), deleting(cohort))
    assert "it is used by 1 analysis" in late
    assert Analysis.objects.get(cohort=cohort).cohort.file.read()


def test_a_cohort_that_is_being_deleted_is_not_analyzed(
    race, deleting, analyzing, cohort, program, next_year
):
    other = next_year()
    _, late = race(deleting(cohort), analyzing(cohort))
    assert "has been deleted" in late
    assert list(Cohort.objects.filter(program=program)) == [other]
    assert not Analysis.objects.filter(program=program)


def test_a_cohort_that_is_being_deleted_or_refreshed_from_never_goes_live(
    race, form, deleting, worklist, program, admins, next_year, run_jobs
):
    def refreshing(cohort):
        return form(1, admins[1], "refresh/", cohort=cohort.pk)

    one, other = next_year(), next_year()
    _, late = race(deleting(one), refreshing(one))
    assert "has been deleted" in late
    race(refreshing(other), deleting(other))
    [job] = run_jobs()
    assert "has been deleted" in job.reason
    assert Worklist.objects.live(program) == worklist


def test_two_workers_tidy_one_worklist_away(in_workers, worklist, program, next_year, refresh_with):
    refresh_with(next_year())
    abandoned = Worklist.objects.live(program)
    Worklist.objects.filter(pk=abandoned.pk).update(is_live=False, went_live_at=None)
    tidy = f"delete_unneeded(Program.objects.get(pk={program.pk}))"
    assert in_workers(tidy, tidy, stopped_at=StoredFile) == ("Done", "Done")
    assert list(Worklist.objects.filter(program=program)) == [worklist]
    assert Entry.objects.filter(worklist__program=program).count() == 1_000
    assert not StoredFile.objects.filter(pk=abandoned.ranking_file_id)


def test_columns_read_from_postgresql_give_the_same_list_and_results(
    worklist, entry_at, manager, move, listed
):
    entry, today = entry_at(7), timezone.localdate()
    move(entry, "claim")
    record_call(entry=entry, result=Call.REACHED, by=manager, note="Mold.", due=today)
    move(entry_at(8), "rule_out")
    own = [entry.patient.record_number]
    assert listed(manager, view="due") == listed(manager, search="mold") == own
    assert listed(manager, sort="-contact")[:1] == listed(manager, sort="due")[:1] == own
    assert len(listed(manager, view="new")) == worklist.flagged - 2
    done = WorkDone(worklist.program, Dates(today, today))
    assert [count for _, count in done.funnel(worklist)] == [2, 2, 1, 1, 0]
    assert [(wait.patients, round(wait.median)) for wait in done.waits()] == [(1, 0), (1, 0)]
    assert done.closures() == [("Not suitable", "In another program", 1)]
