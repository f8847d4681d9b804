"""The row that records each stored file and its checksum."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import models, transaction

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program


class DamagedFile(InputError):
    """A stored file is gone, or no longer holds what was written."""


class StoredFileManager(models.Manager["StoredFile"]):
    def store(self, program: Program, name: str, data: bytes | File[Any]) -> "StoredFile":
        """Write the bytes, or copy the file in chunks. `name` is only shown, and never a path."""
        key = f"{program.pk}/{uuid4().hex}"
        file = File(io.BytesIO(data)) if isinstance(data, bytes) else data
        try:
            default_storage.save(key, file)
        except OSError:
            default_storage.delete(key)
            raise
        return self.create(
            program=program, name=name[:255], key=key, size=file.size, sha256=_checksum_of(file)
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
        with self._opened() as file:
            data: bytes = file.read()
        self._require(checksum(data))
        return data

    def path(self) -> Path:
        """Where the file is, for one too large to hold. It is checked first, as `read` does."""
        with self._opened() as file:
            self._require(_checksum_of(file))
        return Path(default_storage.path(self.key))

    def discard(self) -> None:
        """Delete the row now and the bytes on commit, unless another row still protects them."""
        with suppress(models.ProtectedError):
            self.delete()
            transaction.on_commit(lambda: default_storage.delete(self.key), robust=True)

    def _opened(self) -> File[Any]:
        try:
            return default_storage.open(self.key)
        except FileNotFoundError:
            raise self.damaged("is missing") from None

    def _require(self, sha256: str) -> None:
        if sha256 != self.sha256:
            raise self.damaged("is damaged")

    def damaged(self, how: str) -> DamagedFile:
        return DamagedFile(
            f"The stored file {self.name} {how}. Restore files/{self.key} from a backup."
        )


def checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _checksum_of(file: File[Any]) -> str:
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()
