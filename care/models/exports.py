"""Lists that are too long to export while a page waits."""

from datetime import timedelta

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from care.models.worklists import Worklist

EXPORT_HOURS = 2


class ExportFileManager(models.Manager["ExportFile"]):
    def current(self) -> models.QuerySet["ExportFile"]:
        """Those that have not expired, nor outlived the cohort whose names they hold."""
        recent = Q(job__ended_at__gt=timezone.now() - timedelta(hours=EXPORT_HOURS))
        return self.filter(recent | Q(job__ended_at=None), worklist__has_details=True)


class ExportFile(models.Model):
    """A list that a job writes, for the member who asked. It is deleted when it expires."""

    job = models.OneToOneField(Job, models.PROTECT, null=True, related_name="+")
    worklist = models.ForeignKey(Worklist, models.CASCADE, related_name="+")
    keys = models.JSONField(help_text="The entries that were on screen, in order.")
    rows = models.PositiveIntegerField()
    view = models.CharField(max_length=20)
    format = models.CharField(max_length=4)
    file = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")

    objects = ExportFileManager()

    def __str__(self) -> str:
        return f"Export {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("care:export_file", args=[self.worklist.program.slug, self.pk])
