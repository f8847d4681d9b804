"""Write a program's live worklist, or every line of its patients' histories, to a file.

The file's ending chooses CSV (.csv), Excel (.xlsx), JSON lines (.jsonl) or, for the worklist, FHIR
RiskAssessments (.ndjson). Only its owner can read the file, and the audit log lists each patient
in it.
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
    add(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help=".csv, .xlsx, .jsonl or .ndjson",
    )
    add("--program", metavar="SLUG", help="needed if there are several programs")
    add("--user", metavar="NAME", help="the admin whom the audit log names; needed if several")


def run(args: Namespace) -> None:
    installation.open_existing()

    from care.patients.reading import Reader
    from care.scheduled_refresh import admin_named, program_named
    from care.worklist.files import WRITERS
    from exchange.fhir.export import write_ndjson

    out, format = args.out, args.out.suffix.lower().removeprefix(".")
    formats = [*WRITERS, "ndjson"] if args.what == "worklist" else list(WRITERS)
    if format not in formats:
        raise InputError(f"--out must end in one of: {', '.join(f'.{end}' for end in formats)}.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"--out must name a file in a folder that exists, and {out} does not.")
    program = program_named(args.program)
    reader = Reader(program, admin_named(args.user, program))
    with draft_of(out) as draft, draft.open("wb") as file:
        if format == "ndjson":
            patients = write_ndjson(reader, file)
        else:
            data, patients = reader.file(args.what, format)
            file.write(data)
    print(f"Wrote the {args.what} of {count_of(patients, 'patient')} to {out}.")
