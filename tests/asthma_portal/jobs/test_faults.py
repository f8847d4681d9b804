"""Real workers and brokers that fail. Each fault must end with one result, and nothing lost."""

import os
import signal
import sys
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from subprocess import PIPE

import pytest
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.utils import timezone
from redis import Redis

from asthma_portal.files.models import StoredFile
from asthma_portal.jobs import broker
from asthma_portal.jobs.actions import cancel, retry
from asthma_portal.jobs.models import Job, Refusal, Worker
from asthma_portal.jobs.running import run_job
from asthma_portal.programs.models import Role
from benchmarks.drivers.services import free_port, process, redis, wait_for
from care.models import Worklist
from cohorts.features import Wording
from cohorts.models import Upload
from cohorts.uploads.actions import upload_table
from curation.actions import edit_draft, publish
from curation.models import Release
from rules.knowledge import Knowledge
from scoring.actions.analyses import delete_analysis, start_analysis
from tests.asthma_portal.jobs import faulty_worker
from tests.asthma_portal.jobs.faulty_worker import STORING
from tests.fixtures.installations import Installation
from tests.needs import need

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.untraced]
STAGES = [
    "Reading the cohort",
    "Fitting the model",
    "Choosing value ranges",
    "Mining strong rules",
    "Pruning and rating the rules",
    "Measuring on the test rows",
    STORING,
]
SIGN = """
import sys
from curation.actions import publish
program, by = Program.objects.get(), User.objects.get(username=%r)
print("ready", flush=True)
sys.stdin.read()
try:
    print(publish(program=program, note="Mine.", by=by, after=0))
except Exception as refusal:
    print(refusal)
"""
WAIT = """
from asthma_portal.jobs import foreground
from asthma_portal.process.stopping import stopped_by_signals
foreground.recover_lost_jobs = lambda: print("waiting", flush=True)
with stopped_by_signals():
    foreground.run_until_done(Job.objects.get())
"""


@pytest.fixture
def use_broker(monkeypatch, settings, tmp_path):
    """For this process and the workers that it starts. The embedded broker is the default."""

    def use(url):
        settings.CELERY_BROKER_URL = url
        monkeypatch.setenv("CELERY_BROKER_URL", url)
        monkeypatch.setattr(broker, "app", broker.celery_for(url))
        broker.declare_queues()

    settings.JOB_LEASE_SECONDS = 1
    use(f"sqla+sqlite:///{tmp_path}/broker.sqlite3")
    return use


@pytest.fixture
def start_worker(use_broker):
    """A sound worker's lease is long enough that a slow machine cannot make it look dead."""
    with ExitStack() as workers:

        def start(*fault, queue="long"):
            module = [faulty_worker.__name__] if fault else ["asthma_portal", "worker"]
            command = [sys.executable, "-m", *module, queue, *fault]
            env = os.environ | {"JOB_LEASE_SECONDS": "2" if fault else "8"}
            return workers.enter_context(process(command, signal.SIGKILL, env=env))

        yield start


@pytest.fixture(scope="module")
def known_checksums():
    return {}


@pytest.fixture
def undisturbed(cohort, admin, known_checksums):
    """The checksums of an analysis that nothing went wrong in. Only the first test runs one."""
    if not known_checksums:
        analysis = start_analysis(cohort=cohort, by=admin)
        run_job(analysis.job_id)
        known_checksums.update(checksums(analysis))
        delete_analysis(analysis=analysis, by=admin)
    return known_checksums


def checksums(analysis):
    analysis.refresh_from_db()
    return {part: file.sha256 for part, file in analysis.files().items() if file.read()}


def ended(job):
    return wait_for(Job.objects.filter(pk=job.pk).exclude(status__in=Job.ACTIVE).first)


def wait_until_stopped(worker):
    os.waitid(os.P_PID, worker.pid, os.WSTOPPED)


def test_a_worker_killed_in_each_stage(undisturbed, start_worker, cohort, admin):
    analysis = start_analysis(cohort=cohort, by=admin)
    for stage in STAGES:
        assert start_worker("KILL", stage).wait(120) == -signal.SIGKILL
        assert checksums(analysis) == {}
        Job.objects.update(losses=0)  # Or the third death would end the job.
    start_worker()
    assert ended(analysis.job).is_finished
    assert checksums(analysis) == undisturbed


def test_a_worker_killed_as_it_puts_a_worklist_live(release, run_jobs, start_worker, clinician):
    run_jobs()
    live = Worklist.objects.live(release.program)
    who = {"program": release.program, "by": clinician}
    reworded = Knowledge(wording={"smoker": Wording("tobacco use")})
    edit_draft(change=lambda draft: draft | reworded, summary="Reworded", **who)
    again = publish(note="Reworded.", **who)
    assert start_worker("KILL", STORING, queue="short").wait(120) == -signal.SIGKILL
    assert Worklist.objects.live(release.program) == live
    start_worker(queue="short")
    assert ended(again.job).is_finished
    rebuilt = Worklist.objects.live(release.program)
    assert (rebuilt.release, rebuilt.entries.count()) == (again, 1_000)
    # The killed attempt left one that never went live. It is cleared just after the job ends.
    wait_for(lambda: Worklist.objects.filter(release=again).count() == 1, 30)


def test_a_job_delivered_twice_to_two_workers(undisturbed, start_worker, cohort, admin):
    start_worker(), start_worker()
    wait_for(lambda: Worker.objects.count() == 2)
    analysis = start_analysis(cohort=cohort, by=admin)
    broker.send(analysis.job)
    assert ended(analysis.job).attempt == 1
    assert checksums(analysis) == undisturbed


def test_a_frozen_worker_that_wakes_after_another_took_its_job(start_worker, cohort, admin):
    analysis = start_analysis(cohort=cohort, by=admin)
    frozen = start_worker("STOP", "Measuring on the test rows")
    wait_until_stopped(frozen)
    other = start_worker()
    assert ended(analysis.job).is_finished
    stored = checksums(analysis)
    other.kill()
    frozen.send_signal(signal.SIGCONT)
    assert ended(start_analysis(cohort=cohort, by=admin).job).is_finished
    assert checksums(analysis) == stored


def test_redis_restarted(undisturbed, use_broker, start_worker, cohort, admin):
    need("redis-server")
    port = free_port()
    with redis(port) as url:
        use_broker(url)
        lost_with_redis = start_analysis(cohort=cohort, by=admin)
    never_sent = start_analysis(cohort=cohort, by=admin)
    start_worker()
    with redis(port):
        assert ended(lost_with_redis.job).is_finished
        assert ended(never_sent.job).is_finished
    with redis(port):
        after_reconnecting = start_analysis(cohort=cohort, by=admin)
        assert ended(after_reconnecting.job).is_finished
    for analysis in (lost_with_redis, never_sent, after_reconnecting):
        assert checksums(analysis) == undisturbed


def test_a_frozen_redis_holds_up_no_page(
    use_broker, redis_url, start_worker, cohort, admin, client_for, caplog
):
    use_broker(redis_url)
    server = Redis.from_url(redis_url).info()["process_id"]
    start_worker()
    assert ended(start_analysis(cohort=cohort, by=admin).job).is_finished
    client, job = client_for(admin), start_analysis(cohort=cohort, by=admin).job
    ended(job)
    os.kill(server, signal.SIGSTOP)
    for _ in range(4):
        Job.objects.filter(pk=job.pk).update(status=Job.Status.FAILED, subject_id=0)
        assert client.post(f"/asthma/jobs/{job.pk}/retry/").status_code == 302
    assert client.get("/health").status_code == 200
    wait_for(lambda: caplog.text.count("The broker did not take job") == 4)
    os.kill(server, signal.SIGCONT)
    assert "has been deleted" in ended(job).reason


def test_pages_follow_a_job_whose_worker_is_killed(
    start_worker, cohort, admin, page_for, check_axe
):
    job = start_analysis(cohort=cohort, by=admin).job
    detail, listing, analyses = page_for(admin), page_for(admin), page_for(admin)
    analyses.goto("/asthma/analyses/")
    detail.goto(f"/asthma/jobs/{job.pk}/")
    listing.goto("/asthma/jobs/")
    start_worker("KILL", "Fitting the model").wait(120)
    for page in (detail, listing):
        page.get_by_text("The worker stopped. The job starts again").wait_for()
        check_axe(page)
    for page in (listing, analyses):
        page.get_by_text("Interrupted").wait_for()
    start_worker()
    assert ended(job).is_finished
    for page in (detail, listing, analyses):
        page.get_by_text("Finished", exact=True).wait_for()


def test_stopping_a_command_cancels_its_job_in_a_worker(start_worker, cohort, admin, settings):
    analysis = start_analysis(cohort=cohort, by=admin)
    worker = start_worker("STOP", "Fitting the model")
    wait_until_stopped(worker)
    Job.objects.update(lease_until=timezone.now() + timedelta(hours=1))
    with Installation(settings.DATA_DIR).started("shell", "-v0", "-c", WAIT) as command:
        assert command.stdout.readline() == "waiting\n"
        command.send_signal(signal.SIGTERM)
        assert command.wait(60) == 128 + signal.SIGTERM
    worker.send_signal(signal.SIGCONT)
    assert ended(start_analysis(cohort=cohort, by=admin).job).is_finished
    assert (ended(analysis.job).status, checksums(analysis)) == (Job.Status.CANCELED, {})


def test_a_running_worker_clears_away_what_has_expired(start_worker, cohort, admin, program):
    def leave_things(age):
        upload = upload_table(data=b"name\nAna Lee\n", name="a.csv", program=program, by=admin)
        cancel(job=upload.job, by=admin)
        stray, then = StoredFile.objects.store(program, "stray", b"Ana Lee"), timezone.now() - age
        Upload.objects.filter(pk=upload.pk).update(created_at=then)
        StoredFile.objects.filter(pk__in=[stray.pk, cohort.file_id]).update(created_at=then)
        Job.objects.filter(pk=upload.job_id).update(ended_at=then)
        refusal = Refusal.objects.create(job=upload.job, text="Ana Lee")
        session = Session.objects.create(pk=str(age), expire_date=then + timedelta(hours=1))
        return [upload, upload.file, stray, refusal, session]

    def remaining(rows):
        return [row for row in rows if type(row).objects.filter(pk=row.pk).exists()]

    start_worker(queue="short")
    wait_for(lambda: cache.get("chores"))
    fresh, old = leave_things(timedelta(0)), leave_things(timedelta(days=8))
    wait_for(lambda: not remaining(old))
    wait_for(lambda: not any(default_storage.exists(file.key) for file in old[1:3]))
    assert remaining(fresh) == fresh
    assert cohort.file.read()


def test_a_cancel_and_then_a_retry(undisturbed, start_worker, cohort, admin):
    analysis = start_analysis(cohort=cohort, by=admin)
    worker = start_worker("STOP", "Mining strong rules")
    wait_until_stopped(worker)
    cancel(job=analysis.job, by=admin)
    assert (ended(analysis.job).status, checksums(analysis)) == (Job.Status.CANCELED, {})
    retry(job=analysis.job, by=admin)
    worker.send_signal(signal.SIGCONT)
    assert ended(analysis.job).attempt > 1
    assert checksums(analysis) == undisturbed


def test_a_full_disk(undisturbed, start_worker, cohort, admin, settings):
    before = set(Path(settings.MEDIA_ROOT).rglob("*"))
    analysis = start_analysis(cohort=cohort, by=admin)
    worker = start_worker("FULL")
    assert "The disk is full" in ended(analysis.job).message
    assert set(Path(settings.MEDIA_ROOT).rglob("*")) == before
    worker.kill()
    retry(job=analysis.job, by=admin)
    start_worker()
    assert ended(analysis.job).is_finished
    assert checksums(analysis) == undisturbed


def test_a_damaged_file(undisturbed, start_worker, cohort, admin):
    path = Path(default_storage.path(cohort.file.key))
    whole = path.read_bytes()
    path.write_bytes(whole[:100] + b"?" + whole[101:])
    analysis = start_analysis(cohort=cohort, by=admin)
    start_worker()
    assert f"is damaged. Restore files/{cohort.file.key}" in ended(analysis.job).message
    path.write_bytes(whole)
    retry(job=analysis.job, by=admin)
    assert ended(analysis.job).is_finished
    assert checksums(analysis) == undisturbed


def test_two_clinicians_publishing_at_once(reviewed, member, settings):
    member("second", Role.CLINICIAN)
    portal = Installation(settings.DATA_DIR, CELERY_BROKER_URL="memory://localhost")
    with ExitStack() as running:
        signers = [
            running.enter_context(portal.started("shell", "-v0", "-c", SIGN % name, stdin=PIPE))
            for name in ("clinician", "second")
        ]
        assert [signer.stdout.readline() for signer in signers] == ["ready\n"] * 2
        for signer in signers:
            signer.stdin.close()
        said = sorted(signer.stdout.read() for signer in signers)
    release = Release.objects.get()
    assert said == ["Release 1\n", f"{release.by} has just published release 1. Yours was not.\n"]
    assert Job.objects.filter(kind="care.build_worklist").count() == 1
