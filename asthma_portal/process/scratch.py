"""Scratch files, which may hold patient data: private, and gone however the process ends.

A small process waits beside each folder and removes it when its maker lets go or dies, even by
kill -9. If both die at once, as in a power cut, the folder's lock is free, and `sweep` removes it.
"""

import fcntl
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".asthma-portal-scratch-"
REMOVE_AT_END_OF_INPUT = ["/bin/sh", "-c", 'trap "" HUP INT TERM; read _; command -p rm -rf "$0"']


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """An empty folder for its owner alone, by default in the system's temporary folder."""
    sweep(parent)
    root = Path(tempfile.mkdtemp(prefix=PREFIX, dir=parent)).absolute()
    remover = [*REMOVE_AT_END_OF_INPUT, str(root)]
    with (
        subprocess.Popen(remover, stdin=subprocess.PIPE, start_new_session=True),
        (root / "lock").open("w") as lock,
    ):
        fcntl.flock(lock, fcntl.LOCK_EX)
        (root / "files").mkdir()
        yield root / "files"


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A private, empty file of the same name, which replaces `path` if the block completes."""
    with scratch_folder(path.parent) as folder:
        draft = folder / path.name
        draft.touch(mode=0o600)
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)


def sweep(parent: Path | None = None) -> None:
    """Remove the scratch folders that no living process holds."""
    try:
        folder = parent or Path(tempfile.gettempdir())
    except FileNotFoundError:  # As on a full disk, which must not stop a command that frees it.
        return
    for files in folder.glob(f"{PREFIX}*/files"):
        with suppress(OSError), files.with_name("lock").open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(files.parent)
