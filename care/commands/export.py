"""Write a program's live worklist, or every line of its patients' histories, to a file.

The file's ending chooses CSV (.csv), Excel (.xlsx) or JSON lines (.jsonl). Only its owner can read
the file, and the audit log lists each patient in it.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from asthma_portal.errors import InputError
from asthma_portal.plurals import count_of
from asthma_portal.process import installation
from asthma_portal.process.scratch import draft_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("what", choices=["worklist", "activity"])
    add("--out", type=Path, required=True, metavar="FILE", help="ends in .csv, .xlsx or .jsonl")
    add("--program", metavar="SLUG", help="needed if there are several programs")
    add("--user", metavar="NAME", help="the admin whom the audit log names; needed if several")


def run(args: Namespace) -> None:
    installation.open_existing()

    from care.patients.reading import Reader
    from care.scheduled_refresh import admin_named, program_named
    from care.worklist.files import WRITERS

    out, format = args.out, args.out.suffix.lower().removeprefix(".")
    if format not in WRITERS:
        raise InputError(f"--out must end in one of: {', '.join(f'.{end}' for end in WRITERS)}.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, and {out} does not.")
    program = program_named(args.program)
    reader = Reader(program, admin_named(args.user, program))
    with draft_of(out) as draft:
        data, patients = reader.file(args.what, format)
        draft.write_bytes(data)
    print(f"Wrote the {args.what} of {count_of(patients, 'patient')} to {out}.")
