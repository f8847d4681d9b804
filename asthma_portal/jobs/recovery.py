"""Find the jobs that a broker or a worker has lost, and send them again."""

from django.db.models import F
from django.utils import timezone

from asthma_portal.jobs.broker import send
from asthma_portal.jobs.models import Job, lease_end

MOST_LOSSES = 3
GAVE_UP = (
    f"The worker stopped {MOST_LOSSES} times while it ran this job, perhaps for lack of memory. "
    "Nothing was changed."
)
ABANDONED = "The command that ran this job was stopped. Nothing was changed."


def recover_lost_jobs() -> None:
    """Send jobs again whose lease has run out, or fail those lost too often.

    Every worker does this. Each step is one conditional UPDATE, so they need not take turns.
    """
    now = timezone.now()
    expired = Job.objects.filter(status__in=Job.ACTIVE, lease_until__lt=now)
    if not expired.exists():
        return
    expired.filter(attended=True).update(
        status=Job.Status.CANCELED, message=ABANDONED, ended_at=now
    )
    running = expired.filter(status=Job.Status.RUNNING)
    running.filter(losses__gte=MOST_LOSSES - 1).update(
        status=Job.Status.FAILED, message=GAVE_UP, ended_at=now
    )
    running.update(
        status=Job.Status.QUEUED, losses=F("losses") + 1, started_at=None, stages=[], done=0
    )
    for job in expired.order_by("id"):
        if expired.filter(pk=job.pk, status=Job.Status.QUEUED).update(lease_until=lease_end()):
            send(job)
