"""What is kept to follow a program's lists forward."""

from django.db import models

from asthma_portal.files.models import StoredFile
from care.models.worklists import Worklist


class Monitoring(models.Model):
    """What was known of outcomes when a worklist went live, and its own patients to follow."""

    worklist = models.OneToOneField(Worklist, models.CASCADE, primary_key=True, related_name="+")
    outcomes = models.OneToOneField(StoredFile, models.PROTECT, null=True, related_name="+")
    patients = models.OneToOneField(
        StoredFile, models.PROTECT, null=True, related_name="+", help_text="If it is followed."
    )
    findings_json = models.TextField(blank=True)
    slips = models.JSONField(default=list, help_text="As in the findings, for other pages.")

    def __str__(self) -> str:
        return f"Monitoring {self.pk}"
