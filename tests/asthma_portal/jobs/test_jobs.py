"""The job row's rules, in one process. test_faults.py tries them with real ones."""

import errno
import logging
import sys
from unittest.mock import Mock

import pytest
from django.core.exceptions import PermissionDenied
from django.db import OperationalError, connection
from django.test import Client
from django.utils import timezone

from asthma_portal.audit.models import AuditEvent
from asthma_portal.errors import InputError
from asthma_portal.jobs import actions, broker, chores
from asthma_portal.jobs.foreground import keep_from_workers, run_until_done
from asthma_portal.jobs.models import QUEUES, Job, Refusal, Worker, lease_end
from asthma_portal.jobs.recovery import MOST_LOSSES, recover_lost_jobs
from asthma_portal.jobs.running import run_job
from asthma_portal.process.logs import PrivateFormatter
from asthma_portal.programs.models import Program

steps = []


def handle(run):
    run.progress("Working", 0.5)
    for step in steps:
        step(run)
    with run.finishing():
        Program.objects.create(name="Result", slug=f"result-{run.job.attempt}")


def results():
    return Program.objects.filter(name="Result").count()


def raising(error):
    def step(run):
        raise error

    return step


def lose(job):
    Job.objects.filter(pk=job.pk).update(status=Job.Status.RUNNING, lease_until=timezone.now())
    recover_lost_jobs()


def ran(job):
    run_job(job.pk)
    job.refresh_from_db()
    return job


@pytest.fixture
def job(settings, program, clinician):
    steps.clear()
    settings.JOB_KINDS = {"test": ("Test", f"{__name__}.handle", "short")}
    return actions.enqueue("test", program=program, by=clinician, subject_id=1)


def test_the_broker_hears_of_a_job_only_on_commit(
    job, monkeypatch, django_capture_on_commit_callbacks
):
    sent = []
    monkeypatch.setattr(broker, "send", sent.append)
    with django_capture_on_commit_callbacks(execute=True):
        second = actions.enqueue("test", program=job.program, by=job.by, subject_id=2)
        assert sent == []
    assert sent == [second]


def test_an_attempt_that_lost_its_lease_stores_nothing(job):
    def stall(run):
        steps.clear()
        lose(job)
        run_job(job.pk)

    steps.append(stall)
    assert ran(job).is_finished
    assert [program.slug for program in Program.objects.filter(name="Result")] == ["result-2"]


def test_a_job_that_keeps_killing_its_worker_is_given_up(job):
    for _ in range(MOST_LOSSES):
        assert Job.objects.get().is_active
        lose(job)
    assert "The worker stopped 3 times" in Job.objects.get().message


def test_a_job_canceled_at_the_last_moment_stores_nothing(job):
    steps.append(lambda run: actions.cancel(job=job, by=job.by))
    assert (ran(job).status, results()) == (Job.Status.CANCELED, 0)


def test_a_refused_job_tells_admins_alone_why_and_can_be_retried(job, admin, client_for):
    steps.append(raising(InputError("Row 4 is <Ana Lee>.")))
    client, page = client_for(job.by), f"/asthma/jobs/{ran(job).pk}/"
    assert "Row 4 is &lt;Ana Lee&gt;." in client_for(admin).get(page).text
    assert "An admin can read why" in client.get(page).text
    assert "Ana Lee" not in client.get(page).text + str(Job.objects.values().get())
    steps.clear()
    client.post(f"{page}retry/")
    assert (ran(job).status, job.reason, results()) == (Job.Status.FINISHED, "", 1)
    assert not Refusal.objects.exists()


def test_the_shares_of_one_piece_of_work_are_canceled_and_retried_together(job):
    def queued(after=None):
        return actions.enqueue("test", program=job.program, by=job.by, subject_id=1, after=after)

    def statuses():
        return list(Job.objects.order_by("pk").values_list("status", flat=True))

    share = queued(after=ran(job))
    later_share, _unrelated = queued(after=share), queued()
    actions.cancel(job=later_share, by=job.by)
    assert statuses() == ["finished", "canceled", "canceled", "queued"]
    actions.retry(job=share, by=job.by)
    assert statuses() == ["finished", "queued", "queued", "queued"]


def test_an_interrupted_command_cancels_the_job_that_it_runs(job):
    steps.append(raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        run_until_done(job)
    assert (ran(job).status, results()) == (Job.Status.CANCELED, 0)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("event", "step"), [("return", "__enter__"), ("call", "__exit__")])
def test_an_interruption_at_the_edge_of_a_transaction_still_cancels_the_job(job, event, step):
    def interrupt(frame, seen, _):
        if (seen, frame.f_code.co_qualname) == (event, f"Atomic.{step}"):
            raise KeyboardInterrupt

    sys.setprofile(interrupt)  # Raising unsets it.
    with pytest.raises(KeyboardInterrupt):
        run_until_done(job)
    connection.close()  # As the command's exit does.
    connection.connect()
    assert Job.objects.get().status == Job.Status.CANCELED


def test_no_worker_takes_up_the_job_of_a_killed_command_until_it_is_retried(job):
    keep_from_workers(job)
    assert ran(job).status == Job.Status.QUEUED
    lose(job)
    assert (ran(job).status, results()) == (Job.Status.CANCELED, 0)
    actions.retry(job=job, by=job.by)
    assert ran(job).is_finished


def test_an_unexpected_error_shows_its_message_nowhere(job):
    patient = "MRN-" + "4471"
    steps.append(raising(KeyError(patient)))
    with pytest.raises(KeyError) as caught:
        run_job(job.pk)
    record = logging.makeLogRecord({"exc_info": (KeyError, caught.value, caught.tb)})
    for shown in (Job.objects.get().message, PrivateFormatter().format(record)):
        assert "KeyError" in shown
        assert patient not in shown


def test_only_its_starter_and_admins_may_cancel_a_job(job, manager, admin):
    with pytest.raises(PermissionDenied):
        actions.cancel(job=job, by=manager)
    actions.cancel(job=job, by=admin)
    assert Job.objects.get().is_stopped


def test_pages_and_health_say_when_no_worker_runs(job, admin, client_for):
    def notices():
        pages = [client_for(admin).get(f"/asthma/jobs/{tail}") for tail in ("", f"{job.pk}/")]
        warned = {"No worker is running" in page.text for page in pages}
        return warned, Client().get("/health").json()["status"]

    assert notices() == ({True}, "degraded")
    for queue in QUEUES:
        Worker.objects.create(name=queue, queue=queue, lease_until=lease_end())
    assert notices() == ({False}, "ok")
    Worker.objects.update(lease_until=timezone.now())
    assert notices() == ({True}, "degraded")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (OSError(errno.EDQUOT, "Quota"), "The disk is full."),
        (OperationalError(), "The database was full, busy or out of reach."),
        (MemoryError(), "The worker ran out of memory."),
    ],
)
def test_a_failure_of_the_machine_is_named(job, error, message):
    steps.append(raising(error))
    with pytest.raises(type(error)):
        run_job(job.pk)
    assert Job.objects.get().message.startswith(message)


def test_a_command_learns_why_its_job_stopped(job):
    steps.append(raising(InputError("Row 3 has no ID.")))
    with pytest.raises(InputError, match="Row 3 has no ID"):
        run_until_done(job)


@pytest.mark.parametrize(
    ("state", "notice"),
    [
        ({"attended": True, "lease_until": timezone.now()}, "The command that ran this job was"),
        ({"lease_until": timezone.now()}, "The job starts again from the beginning."),
        ({"losses": 1}, "The worker stopped, and the job has started again."),
    ],
)
def test_a_jobs_page_tells_of_a_lost_worker(job, admin, client_for, state, notice):
    Job.objects.update(**{"status": Job.Status.RUNNING, "lease_until": lease_end()} | state)
    page = client_for(admin).get(f"/asthma/jobs/{job.pk}/", headers={"HX-Request": "true"})
    assert notice in page.text


def test_canceling_or_retrying_twice_is_logged_once(job, admin, client_for):
    client, page = client_for(admin), f"/asthma/jobs/{job.pk}/"
    for verb, status in [("cancel", "canceled"), ("retry", "queued")]:
        assert client.post(f"{page}{verb}/").url == page
        again = client.post(f"{page}{verb}/", headers={"HX-Request": "true"})
        assert (again["HX-Refresh"], Job.objects.get().status) == ("true", status)
    assert AuditEvent.objects.count() == 2


def test_a_chore_that_fails_stops_no_other(db, monkeypatch, caplog):
    def broken():
        raise OSError

    later = Mock()
    monkeypatch.setattr(chores, "CHORES", [broken, later])
    chores.do_chores()
    assert (later.call_count, caplog.messages) == (1, ["The chore broken failed."])
