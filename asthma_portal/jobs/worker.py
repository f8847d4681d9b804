"""A Celery worker that runs one job at a time in its own process, and never forks."""

import logging
import os
import socket

from django.db import close_old_connections
from django.utils import timezone

from asthma_portal.jobs.broker import TASK, app
from asthma_portal.jobs.heartbeat import heartbeat
from asthma_portal.jobs.models import Worker, lease_end
from asthma_portal.jobs.recovery import recover_lost_jobs
from asthma_portal.jobs.running import run_job

logger = logging.getLogger(__name__)


def work(queue: str) -> None:
    name = f"{queue}-{os.getpid()}@{socket.gethostname()}"

    def beat() -> None:
        alive = {"queue": queue, "lease_until": lease_end()}
        Worker.objects.update_or_create(name=name, defaults=alive)
        recover_lost_jobs()

    Worker.objects.filter(lease_until__lt=timezone.now()).delete()
    beat()
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    try:
        with heartbeat(beat):
            app.worker_main(["--quiet", "worker", f"--queues={queue}", f"-n{name}", *options])
    finally:
        Worker.objects.filter(name=name).delete()


@app.task(name=TASK)
def _run(job_id: int) -> None:
    close_old_connections()
    try:
        run_job(job_id)
    except Exception:
        logger.exception("Job %s failed.", job_id)
