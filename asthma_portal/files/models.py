"""The row that records each stored file and its checksum."""

import hashlib
from contextlib import suppress
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import models, transaction

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program


class DamagedFile(InputError):
    """A stored file is gone, or no longer holds what was written."""


class StoredFileManager(models.Manager["StoredFile"]):
    def store(self, program: Program, name: str, data: bytes) -> "StoredFile":
        """Write the bytes under a new key. `name` is only shown; it never becomes a path."""
        key = f"{program.pk}/{uuid4().hex}"
        try:
            default_storage.save(key, ContentFile(data))
        except OSError:
            default_storage.delete(key)
            raise
        return self.create(
            program=program, name=name[:255], key=key, size=len(data), sha256=checksum(data)
        )


class StoredFile(models.Model):
    """Bytes that never change once they are stored."""

    program = models.ForeignKey(Program, models.PROTECT, related_name="+")
    name = models.CharField(max_length=255)
    key = models.CharField(max_length=100, unique=True)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = StoredFileManager()

    def __str__(self) -> str:
        return self.name

    def read(self) -> bytes:
        try:
            with default_storage.open(self.key) as file:
                data: bytes = file.read()
        except FileNotFoundError:
            raise self._damaged("is missing") from None
        if checksum(data) != self.sha256:
            raise self._damaged("is damaged")
        return data

    def discard(self) -> None:
        """Delete the row now and the bytes on commit, unless another row still protects them."""
        with suppress(models.ProtectedError):
            self.delete()
            transaction.on_commit(lambda: default_storage.delete(self.key), robust=True)

    def _damaged(self, how: str) -> DamagedFile:
        return DamagedFile(
            f"The stored file {self.name} {how}. Restore files/{self.key} from a backup."
        )


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
