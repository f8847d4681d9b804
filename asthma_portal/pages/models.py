"""The table by which a repeated post is recognized."""

from django.db import models


class Submission(models.Model):
    """A post that is being answered, or just was. A row lasts for seconds."""

    fingerprint = models.CharField(max_length=64, primary_key=True)
    expires_at = models.DateTimeField()
    awaited = models.BooleanField(default=False)
    answer = models.BinaryField(null=True)

    def __str__(self) -> str:
        return self.fingerprint
