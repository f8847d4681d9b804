"""The EHRs that may ask for cards, the JWTs that they have used, and the cards they were given."""

from uuid import uuid4

from django.db import models
from django.utils import timezone

from asthma_portal.audit import Client
from curation.models import Release
from exchange.models.callers import Caller


class Ehr(Caller):
    """An EHR, known by the issuer that its JWTs name."""

    issuer = models.CharField(max_length=500)
    keys = models.JSONField(help_text="Its public JWKs.")

    class Meta:
        verbose_name = "EHR"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "program"], name="each_issuer_once")
        ]

    def client(self, user: str) -> Client:
        return Client("EHR", self.name, user)


class UsedJwt(models.Model):
    """A JWT that has been accepted. It is kept until it would be refused as expired."""

    digest = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest


class ShownCard(models.Model):
    """What feedback on a card is about. It names the rule, and never the patient."""

    uuid = models.UUIDField(primary_key=True, default=uuid4)
    ehr = models.ForeignKey(Ehr, models.CASCADE, related_name="cards")
    user = models.TextField(help_text="As the EHR names them.")
    release = models.ForeignKey(Release, models.PROTECT, related_name="+", db_index=False)
    stored_items = models.TextField()
    answers = models.JSONField(default=list, help_text="Those taken, so that none counts twice.")
    shown_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return str(self.uuid)
