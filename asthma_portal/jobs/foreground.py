"""Jobs that a command waits for. Stopping the command stops the job."""

import time

from django.db import connection

from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import cancel
from asthma_portal.jobs.models import Job
from asthma_portal.jobs.recovery import recover_lost_jobs
from asthma_portal.jobs.running import run_job
from asthma_portal.progress import Progress, silent

SECONDS_BETWEEN_LOOKS = 0.2


def keep_from_workers(job: Job) -> None:
    """Reserve a job for the command that queues it.

    Call this in the transaction that queues the job, and not even kill -9 leaves it to go on.
    """
    job.attended = True
    job.save(update_fields=["attended"])


def run_until_done(job: Job | None, progress: Progress = silent) -> None:
    """Run the job here or, if a worker got to it first, wait for it. Raises why it stopped.

    An interruption cancels the job, wherever it runs, unless it has already finished.
    """
    if job is None:
        return
    in_transaction = connection.in_atomic_block
    try:
        while job.is_active:
            if job.status == Job.Status.RUNNING:
                time.sleep(SECONDS_BETWEEN_LOOKS)
                recover_lost_jobs()
            run_job(job.pk, progress, attended=job.attended)
            job.refresh_from_db()
    except BaseException:
        if not in_transaction:  # An interruption can leave one open, which would never commit.
            connection.close()
            connection.connect()
        cancel(job=job, by=job.by)
        raise
    if job.is_stopped:
        raise InputError(job.reason or "The job was canceled.")
