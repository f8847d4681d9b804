"""File storage that flushes each file to disk."""

import os

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class DurableStorage(FileSystemStorage):
    """Flushes a file to disk before the row that names it can be committed."""

    def _save(self, name: str, content: File) -> str:
        saved: str = super()._save(name, content)  # type: ignore[misc]
        with self.open(saved, "r+b") as file:
            os.fsync(file.fileno())
        return saved
