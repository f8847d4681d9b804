"""Save the database and every stored file to one zip file. The portal may keep running.

The file holds patient data and is not encrypted.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from asthma_portal.errors import InputError
from asthma_portal.process import installation
from asthma_portal.process.scratch import draft_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a new file, such as portal-2027-01-31.zip")


def run(args: Namespace) -> None:
    if args.file.exists():
        raise InputError(f"{args.file} exists, and a backup never overwrites a file.")
    if not args.file.parent.is_dir():
        raise InputError(f"There is no folder {args.file.parent}.")
    installation.open_existing()

    from asthma_portal.backup import back_up

    with draft_of(args.file) as draft, draft.open("wb") as file:
        damaged = back_up(file)
    print(f"Saved {args.file} ({args.file.stat().st_size / 1e6:,.1f} MB).")
    if damaged:
        raise InputError("\n".join(["The backup lacks these files.", *map(str, damaged)]))
