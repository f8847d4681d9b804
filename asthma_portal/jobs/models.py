"""Jobs, the reasons that they failed, and the workers that run them."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import models
from django.utils import timezone

from asthma_portal.files.models import StoredFile
from asthma_portal.programs.models import Program, User

QUEUES = ("short", "long")
REFUSAL_DAYS = 7


class JobKind(NamedTuple):
    title: str
    handler: str
    queue: str


def lease() -> timedelta:
    """How long a job or a worker may stay silent before it counts as lost."""
    return timedelta(seconds=settings.JOB_LEASE_SECONDS)


def lease_end() -> datetime:
    return timezone.now() + lease()


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", "Waiting"
        RUNNING = "running", "Running"
        FINISHED = "finished", "Finished"
        FAILED = "failed", "Failed"
        CANCELED = "canceled", "Canceled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)
    STOPPED = (Status.FAILED, Status.CANCELED)

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=50)
    subject_id = models.BigIntegerField()
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    attempt = models.PositiveIntegerField(default=0)
    losses = models.PositiveIntegerField(default=0, help_text="Attempts whose worker vanished.")
    lease_until = models.DateTimeField(default=lease_end, help_text="When to send it again.")
    stages = models.JSONField(default=list, help_text="The stages begun so far, in words.")
    done = models.FloatField(default=0)
    message = models.TextField(blank=True, help_text="Why it stopped. Every role may read it.")
    origin = models.ForeignKey(
        "self", models.PROTECT, null=True, related_name="+", help_text="The job that it continues."
    )
    attended = models.BooleanField(default=False, help_text="A command runs it, and no worker may.")
    created_at = models.DateTimeField(auto_now_add=True)
    started_at = models.DateTimeField(null=True)
    ended_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.spec.title

    @property
    def spec(self) -> JobKind:
        return JobKind(*settings.JOB_KINDS[self.kind])

    @property
    def is_active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def is_finished(self) -> bool:
        return self.status == self.Status.FINISHED

    @property
    def is_stopped(self) -> bool:
        """Failed or canceled, and so open to a retry."""
        return self.status in self.STOPPED

    @property
    def is_lost(self) -> bool:
        """Whether its worker has fallen silent, and no other has dealt with that yet."""
        return self.status == self.Status.RUNNING and self.lease_until < timezone.now()

    @property
    def lost_worker_notice(self) -> str:
        """What a person who is waiting should know of a worker that vanished."""
        if self.is_lost and self.attended:
            return "The command that ran this job was stopped. Cancel the job, or start another."
        if self.is_lost or (self.losses and self.status == self.Status.QUEUED):
            return "The worker stopped. The job starts again from the beginning."
        if self.losses and self.is_active:
            return "The worker stopped, and the job has started again."
        return ""

    @property
    def reason(self) -> str:
        """Why it stopped, in full. It may quote a cell, so it is for admins alone."""
        return self.refusal.text if self.message and hasattr(self, "refusal") else self.message

    @property
    def seconds(self) -> float | None:
        if self.started_at is None or self.is_lost:
            return None
        return ((self.ended_at or timezone.now()) - self.started_at).total_seconds()

    @property
    def lacks_worker(self) -> bool:
        return self.is_active and not self.attended and self.spec.queue in unserved_queues()

    def with_shares(self) -> models.QuerySet["Job"]:
        """Every job of the same piece of work, this one included."""
        first = self.origin_id or self.pk
        return Job.objects.filter(models.Q(pk=first) | models.Q(origin=first))


class BaseShard(models.Model):
    """A part of some work that any worker may do. `file` is its result. See `shards.py`."""

    number = models.PositiveSmallIntegerField(help_text="From 0.")
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    file = models.ForeignKey(StoredFile, models.PROTECT, null=True, related_name="+")

    class Meta:
        abstract = True

    def files(self) -> list[StoredFile]:
        return [self.file] if self.file else []


class Refusal(models.Model):
    """The InputError that failed a job. It may quote a cell, so it is kept apart, and not long."""

    job = models.OneToOneField(Job, models.CASCADE, primary_key=True)
    text = models.TextField()

    def __str__(self) -> str:
        return f"Refusal of job {self.pk}"


class Worker(models.Model):
    """A worker process's sign of life."""

    name = models.CharField(max_length=255, unique=True)
    queue = models.CharField(max_length=10)
    lease_until = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


def live_workers() -> models.QuerySet[Worker]:
    return Worker.objects.filter(lease_until__gt=timezone.now())


def unserved_queues() -> list[str]:
    served = set(live_workers().values_list("queue", flat=True))
    return [queue for queue in QUEUES if queue not in served]
