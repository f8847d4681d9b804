"""The files in a folder or a zip: listing them, and unpacking them within limits."""

import gzip
import io
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, cast

from asthma_portal.errors import InputError
from cohorts.tables.cells.limits import Limit

FILES = Limit(250_000, "files", "Keep only the extract in its folder.")
UNPACKED_MB = 50_000
DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError)


@dataclass(frozen=True)
class Member:
    """`name` is its path within the source. In a folder, `path` is the file, links followed."""

    name: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    path: Path | None = None

    @property
    def gzipped(self) -> bool:
        return self.name.suffix.lower() == ".gz"

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        with self.open() as stored:
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=stored)) if self.gzipped else stored


@contextmanager
def members_of(source: Path | bytes | IO[bytes]) -> Iterator[list[Member]]:
    """The files of a folder, a zip, or the bytes of a zip, by name. They can be opened within."""
    try:
        if isinstance(source, Path) and source.is_dir():
            yield _listed(_in_folder(source))
            return
        with zipfile.ZipFile(
            io.BytesIO(source) if isinstance(source, bytes) else source
        ) as archive:
            yield _listed(_in_archive(archive))
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    except DAMAGE as error:
        raise InputError(
            "This is not a folder or a readable zip, or a file in it is damaged or locked with a "
            "password. Put the extract's files together in one folder or zip."
        ) from error


def unpacked_limit(command: str) -> Limit:
    return Limit(UNPACKED_MB, "MB when unpacked", f"Unpack it, and give the folder to {command}.")


def _listed(members: Iterable[Member]) -> list[Member]:
    found = list(islice(members, FILES.most + 1))
    FILES.check(len(found))
    return sorted(found, key=lambda member: member.name)


def _in_folder(folder: Path) -> Iterable[Member]:
    for path in folder.rglob("*"):
        name = PurePosixPath(path.relative_to(folder))
        if path.is_file():
            yield Member(name, path.stat().st_size, partial(_open, path), path.resolve())
        elif not path.exists():  # A link that leads nowhere. A reader that opens it will say so.
            yield Member(name, 0, partial(_open, path))


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _in_archive(archive: zipfile.ZipFile) -> Iterable[Member]:
    for info in archive.infolist():
        name = PurePosixPath(info.filename.replace("\\", "/"))
        if not stat.S_ISLNK(info.external_attr >> 16):
            yield Member(name, info.file_size, partial(archive.open, info))
