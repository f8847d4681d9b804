"""Fill an empty installation from a backup, made by this release or an earlier one."""

import zlib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from asthma_portal.errors import InputError
from asthma_portal.process import installation


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a file that `backup` wrote")


def run(args: Namespace) -> None:
    with _open_whole(args.file) as archive:
        installation.set_up()

        from asthma_portal.backup import restore

        mended = restore(archive)
    installation.prepare()
    print(f"Restored {args.file}.")
    if mended:
        print(f"PostgreSQL cannot hold a NUL character, so {mended:,} of them became \ufffd.")
    print("Users sign in again. Invitations that were not yet used must be sent again.")


def _open_whole(path: Path) -> ZipFile:
    """Open a backup, and check every checksum before anything is written."""
    try:
        archive = ZipFile(path)
        if "manifest.json" in archive.namelist() and archive.testzip() is None:
            return archive
    except (BadZipFile, EOFError, zlib.error):
        pass
    raise InputError(f"{path} is damaged, or is not a backup of the portal. Nothing was changed.")
