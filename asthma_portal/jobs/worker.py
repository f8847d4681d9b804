"""A Celery worker that runs one job at a time in its own process, and never forks."""

import logging
import os
import socket
import sys
import threading
import warnings
from contextlib import suppress

from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import close_old_connections
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules, import_string
from kombu.transport import sqlalchemy

from asthma_portal.jobs.broker import TASK, app
from asthma_portal.jobs.chores import do_chores
from asthma_portal.jobs.heartbeat import heartbeat
from asthma_portal.jobs.models import Job, JobKind, Worker, lease_end
from asthma_portal.jobs.recovery import recover_lost_jobs
from asthma_portal.jobs.running import run_job

OPTIONS = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
logger = logging.getLogger(__name__)
in_hand: set[int] = set()

# The embedded broker is polled, once a second unless told otherwise, and has no option for it.
sqlalchemy.Transport.polling_interval = 0.2


def work(queue: str, supervised: bool) -> None:
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"

    def beat() -> None:
        alive = {"queue": queue, "lease_until": lease_end()}
        Worker.objects.update_or_create(name=name, defaults=alive)
        recover_lost_jobs()

    Worker.objects.filter(lease_until__lt=timezone.now()).delete()
    beat()
    if supervised:
        warnings.simplefilter("ignore", SecurityWarning)  # It would bury the portal's address.
        threading.Thread(target=_end_with_supervisor, args=[name], daemon=True).start()
    try:
        with heartbeat(beat):
            _import_handlers(queue)
            autodiscover_modules("chores")
            do_chores()
            with heartbeat(do_chores):
                app.worker_main(["--quiet", "worker", f"--queues={queue}", f"-n{name}", *OPTIONS])
    finally:
        Worker.objects.filter(name=name).delete()


def _import_handlers(queue: str) -> None:
    """Import this queue's handlers, so that the first job does not wait for them."""
    for kind in map(JobKind._make, settings.JOB_KINDS.values()):
        if kind.queue == queue:
            with suppress(ImportError):  # Only jobs of that kind should fail, and they will.
                import_string(kind.handler)


def _end_with_supervisor(name: str) -> None:
    """Stop at once, and hand back the job in hand so that the next start takes it up."""
    os.read(sys.stdin.fileno(), 1)
    try:
        running = Job.objects.filter(pk__in=list(in_hand), status=Job.Status.RUNNING)
        running.update(status=Job.Status.QUEUED, lease_until=timezone.now())
        Worker.objects.filter(name=name).delete()
    finally:
        os._exit(0)


@app.task(name=TASK)
def _run(job_id: int) -> None:
    close_old_connections()
    in_hand.add(job_id)
    try:
        run_job(job_id)
    except Exception:
        logger.exception("Job %s failed.", job_id)
    finally:
        in_hand.discard(job_id)
