"""Score new data with a program's published release, and put the new worklist live.

It needs no worker and never prompts, so it can be scheduled. If it fails, or the data looks broken,
it says why, exits non-zero, and leaves the worklist as it was.
"""

from argparse import ArgumentParser, Namespace
from datetime import date
from pathlib import Path

from asthma_portal.process import installation
from asthma_portal.process.terminal import progress_bar
from asthma_portal.progress import within
from cohorts.commands.build_options import FLAGS, add_options, flag, options_given
from cohorts.commands.column_options import EVENT_DATES
from cohorts.source_kinds import KINDS


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="TABLE", help="a table, or a folder or zip of records")
    kinds = parser.add_mutually_exclusive_group()
    for name, kind in KINDS.items():
        text = f"build current patients from {kind.words}"
        kinds.add_argument(f"--{name}", dest="kind", action="store_const", const=kind, help=text)
    add("--as-of", type=date.fromisoformat, metavar="YYYY-MM-DD", help="the date of the data")
    for role, text in EVENT_DATES.items():
        add(flag(role), metavar="COL", help=f"{text}; it is remembered")
    add_options(parser, (option for option in FLAGS if option != "index_date"))
    add("--accept", metavar="REASON", help="put the data live even if it looks broken, and why")
    add("--program", metavar="SLUG", help="needed if there are several programs")
    add("--user", metavar="NAME", help="the admin whom the audit log names; needed if several")


def run(args: Namespace) -> None:
    installation.open_existing()

    from care.actions.refreshes import checked_reason
    from care.scheduled_refresh import (
        admin_named,
        import_for_refresh,
        program_named,
        refresh_now,
        summary,
    )

    program = program_named(args.program)
    by = admin_named(args.user, program)
    if args.accept is not None:
        checked_reason(args.accept)
    dates = {role: name for role in EVENT_DATES if (name := getattr(args, role))}
    with progress_bar() as progress:
        reading = within(progress, 0, 0.5)
        cohort = import_for_refresh(
            args.source, args.kind, args.as_of, program, by, reading, dates, options_given(args)
        )
        refresh = refresh_now(
            cohort, by, within(progress, 0.5, 1), accept=args.accept, owns_cohort=True
        )
    print(summary(refresh))
