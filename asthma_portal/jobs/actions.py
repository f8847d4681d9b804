from django.db import models, transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.jobs.models import Job, lease_end
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User


class Event(models.TextChoices):
    CANCELED = "jobs.canceled", "Canceled a job"
    RETRIED = "jobs.retried", "Retried a job"


def enqueue(kind: str, *, program: Program, by: User, subject_id: int) -> Job:
    """A worker hears of the job only once the caller's transaction has committed."""
    job = Job.objects.create(kind=kind, program=program, by=by, subject_id=subject_id)
    _send_on_commit(job)
    return job


@transaction.atomic
def cancel(*, job: Job, by: User) -> None:
    """The handler stops at its next report of progress, and can no longer store a result."""
    _require_say(job, by)
    active = Job.objects.filter(pk=job.pk, status__in=Job.ACTIVE)
    if active.update(status=Job.Status.CANCELED, ended_at=timezone.now()):
        audit.record(Event.CANCELED, by=by, program=job.program, subject=job)


@transaction.atomic
def retry(*, job: Job, by: User) -> None:
    _require_say(job, by)
    stopped = Job.objects.filter(pk=job.pk, status__in=Job.STOPPED)
    fresh = {"losses": 0, "message": "", "stages": [], "done": 0, "ended_at": None}
    if stopped.update(status=Job.Status.QUEUED, lease_until=lease_end(), started_at=None, **fresh):
        audit.record(Event.RETRIED, by=by, program=job.program, subject=job)
        _send_on_commit(job)


def _require_say(job: Job, user: User) -> None:
    """A job answers to the member who started it, and to the program's admins."""
    require_role(user, list(Role) if user == job.by else Role.ADMIN, job.program)


def _send_on_commit(job: Job) -> None:
    from asthma_portal.jobs.broker import send

    transaction.on_commit(lambda: send(job), robust=True)
