"""Queue, cancel and retry jobs."""

from django.db import models, transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.jobs.models import Job, Refusal, lease_end
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User


class JobEvent(models.TextChoices):
    CANCELED = "jobs.canceled", "Canceled a job"
    RETRIED = "jobs.retried", "Retried a job"


def enqueue(
    kind: str, *, program: Program, by: User, subject_id: int, after: Job | None = None
) -> Job:
    """Create a job, and send it to a worker once the caller's transaction has committed.

    A job that continues the work of another, `after`, is canceled and retried with all such jobs.
    """
    origin = (after.origin_id or after.pk) if after else None
    job = Job.objects.create(
        kind=kind, program=program, by=by, subject_id=subject_id, origin_id=origin
    )
    _send_on_commit(job)
    return job


@transaction.atomic
def cancel(*, job: Job, by: User) -> None:
    """Cancel a job.

    The handler stops at its next report of progress, and can no longer store a result.
    """
    _require_owner(job, by)
    active = job.with_shares().filter(status__in=Job.ACTIVE)
    list(active.select_for_update())  # One that is just ending may queue more, so wait for it.
    if active.update(status=Job.Status.CANCELED, ended_at=timezone.now()):
        audit.record(JobEvent.CANCELED, by=by, program=job.program, subject=job)


@transaction.atomic
def retry(*, job: Job, by: User) -> None:
    _require_owner(job, by)
    if stopped := list(job.with_shares().filter(status__in=Job.STOPPED).select_for_update()):
        audit.record(JobEvent.RETRIED, by=by, program=job.program, subject=job)
    for each in stopped:
        _queue_again(each)


def _queue_again(job: Job) -> None:
    job.status, job.lease_until, job.attended = Job.Status.QUEUED, lease_end(), False
    job.losses, job.message, job.stages, job.done = 0, "", [], 0
    job.started_at = job.ended_at = None
    job.save()
    Refusal.objects.filter(job=job).delete()
    _send_on_commit(job)


def _require_owner(job: Job, user: User) -> None:
    """Refuse anyone but the member who started the job and the program's admins."""
    require_role(user, list(Role) if user == job.by else Role.ADMIN, job.program)


def _send_on_commit(job: Job) -> None:
    from asthma_portal.jobs.broker import send

    transaction.on_commit(lambda: send(job), robust=True)
