"""One attempt at a job: claim it, run its handler, and store the result if the claim holds."""

import errno
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from asthma_portal.errors import InputError
from asthma_portal.files.models import DamagedFile
from asthma_portal.jobs.heartbeat import heartbeat
from asthma_portal.jobs.models import REFUSAL_DAYS, Job, Refusal, lease_end
from asthma_portal.progress import Progress, silent

SECONDS_BETWEEN_REPORTS = 0.5
REFUSED = (
    "The data or the settings would not do. Nothing was changed. "
    f"An admin can read why on the job's page, for {REFUSAL_DAYS} days or after a retry."
)
logger = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was canceled, or given to another attempt."""


class Run:
    """One attempt at a job, through which its handler reports progress and finishes.

    A handler may be run again from the start at any moment.
    """

    def __init__(self, job: Job, watcher: Progress = silent) -> None:
        self.job = job
        self._watcher = watcher
        self._reported_at = 0.0

    def progress(self, stage: str, done: float) -> None:
        self._watcher(stage, done)
        if stage not in self.job.stages:
            self.job.stages.append(stage)
        elif time.monotonic() - self._reported_at < SECONDS_BETWEEN_REPORTS:
            return
        self._reported_at = time.monotonic()
        if not self._update(stages=self.job.stages, done=done):
            raise Superseded

    @contextmanager
    def holding(self) -> Iterator[None]:
        """What the block writes is committed only while this attempt holds the job."""
        with transaction.atomic():
            if not self._update(lease_until=lease_end()):
                raise Superseded
            yield

    @contextmanager
    def finishing(self) -> Iterator[None]:
        """What the block writes is committed together with the job's end, or not at all."""
        with transaction.atomic():
            if not self.finish():
                raise Superseded
            yield

    def finish(self) -> bool:
        return self._update(status=Job.Status.FINISHED, done=1, ended_at=timezone.now())

    def fail(self, message: str) -> bool:
        return self._update(status=Job.Status.FAILED, message=message, ended_at=timezone.now())

    @transaction.atomic
    def refuse(self, error: InputError) -> None:
        if self.fail(REFUSED):
            Refusal.objects.create(job_id=self.job.pk, text=str(error).replace("\0", "\ufffd"))

    def renew(self) -> None:
        self._update(lease_until=lease_end())

    def _update(self, **fields: object) -> bool:
        """Write to the job's row if this attempt still holds it."""
        held = Job.objects.filter(
            pk=self.job.pk, attempt=self.job.attempt, status=Job.Status.RUNNING
        )
        return bool(held.update(**fields))


def run_job(job_id: int, progress: Progress = silent, attended: bool = False) -> None:
    """Run a waiting job in this process; do nothing if it is not waiting.

    A failure is stored on the job. One that is no InputError is also raised.
    """
    if job := _claim(job_id, attended):
        run = Run(job, progress)
        with heartbeat(run.renew):
            _attempt(run)


def run_waiting_jobs(progress: Progress = silent) -> list[Job]:
    """Run jobs in this process, oldest first, until none is left; return them as they ended."""
    ended = []
    while job := Job.objects.filter(status=Job.Status.QUEUED, attended=False).last():
        run_job(job.pk, progress)
        job.refresh_from_db()
        ended.append(job)
    return ended


@transaction.atomic
def _claim(job_id: int, attended: bool) -> Job | None:
    claimed = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED, attended=attended).update(
        status=Job.Status.RUNNING,
        attempt=F("attempt") + 1,
        lease_until=lease_end(),
        started_at=timezone.now(),
        stages=[],
        done=0,
    )
    return Job.objects.select_related("program", "by").get(pk=job_id) if claimed else None


def _attempt(run: Run) -> None:
    try:
        import_string(run.job.spec.handler)(run)
        run.finish()
    except Superseded:
        logger.info("Attempt %s at job %s is no longer wanted.", run.job.attempt, run.job.pk)
    except DamagedFile as error:
        run.fail(str(error))
    except InputError as error:
        run.refuse(error)
    except Exception as error:
        run.fail(_cause(error))
        raise


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return "The disk is full. Nothing was changed. Free some space, then retry."
    if isinstance(error, OperationalError):
        return "The database was full, busy or out of reach. Nothing was changed."
    if isinstance(error, MemoryError):
        return "The worker ran out of memory. Nothing was changed."
    return f"An unexpected error ({type(error).__name__}). The worker's log has the details."
