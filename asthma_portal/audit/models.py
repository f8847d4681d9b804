from django.core.serializers.json import DjangoJSONEncoder
from django.db import models
from django.utils import timezone

from asthma_portal.programs.models import Program, User


class AuditEvent(models.Model):
    """One thing that someone did. Database triggers refuse to change or delete it.

    The subject and the patient are plain values, so the line outlives what it is about.
    """

    at = models.DateTimeField(default=timezone.now)
    program = models.ForeignKey(Program, models.PROTECT, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    event = models.CharField(max_length=100)
    label = models.CharField(max_length=200)
    subject = models.CharField(max_length=200, blank=True)
    patient = models.UUIDField(null=True, db_index=True)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.label
