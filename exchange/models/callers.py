"""The systems that may call a program."""

from hashlib import sha256

from django.db import models
from django.utils import timezone

from asthma_portal.audit import Client
from asthma_portal.programs.models import Program, User

LONGEST_NAME = 100
USUAL_DAYS, MOST_DAYS = 365, 730


class Caller(models.Model):
    """A system that calls one program. Its row counts its requests, for all web processes."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)
    last_minute = models.DateTimeField(null=True, help_text="That of its last request.")
    requests = models.PositiveIntegerField(default=0, help_text="How many it sent in that minute.")

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.name


class Token(Caller):
    """A bearer token. Its secret is 256 random bits, so a fast hash is enough."""

    digest = models.CharField(max_length=64, unique=True)
    made_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    revoked_at = models.DateTimeField(null=True)

    @staticmethod
    def digest_of(secret: str) -> str:
        return sha256(secret.encode()).hexdigest()

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()

    @property
    def client(self) -> Client:
        return Client("token", self.name)
