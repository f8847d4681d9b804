"""Build the asthma cohort from an OMOP CDM 5.3 or 5.4 extract, as a table for `analyze`.

Beside the table goes a .columns.json file, with each column's role and wording.
"""

import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import fields
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.errors import InputError
from asthma_portal.process.terminal import progress_bar
from asthma_portal.progress import within

if TYPE_CHECKING:
    from cohorts.records.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="FOLDER_OR_ZIP", help="CSV or Parquet files named by table")
    add("--out", metavar="TABLE", type=Path, required=True, help=".csv, .tsv, .csv.gz or .parquet")
    add(
        "--outcome-diagnosis",
        choices=["principal", "any"],
        default="principal",
        help="which asthma diagnosis makes a hospital visit a poor outcome (default: principal)",
    )
    for name, text in {
        "--extract-end": "the last day with complete data (default: that of the latest visit)",
        "--index-date": "describe current patients by the 12 months to this day (default: the end)",
    }.items():
        add(name, type=iso_date, metavar="YYYY-MM-DD", help=text)
    add("--first-year", type=int, metavar="YEAR", help="leave out earlier years")
    add("--date-order", choices=["month-first", "day-first"], help="how to read 03/04/2020")
    add(
        "--accept-unclear",
        action="store_true",
        help="go on even if many visits or diagnoses that may be outcomes are not understood",
    )


def iso_date(text: str) -> date:
    return date.fromisoformat(text)


def run(args: Namespace) -> None:
    from cohorts.records.options import BuildOptions
    from cohorts.sources import build_from_extract
    from cohorts.tables.files.writing import columns_path, write_table

    _require_room(args.out, args.source)
    names = {each.name for each in fields(BuildOptions)}
    options = BuildOptions(**{name: value for name, value in vars(args).items() if name in names})
    with progress_bar() as progress:
        built = build_from_extract(
            args.source, options, within(progress, 0, 0.9), with_records=False
        )
        progress("Writing the table", 0.9)
        write_table(built.table, args.out)
    print(*_lines(built.report), f"Wrote {args.out} and {columns_path(args.out)}.", sep="\n")
    if built.report.events:
        analyze = ["analyze", str(args.out), "--columns", str(columns_path(args.out))]
        print(f"Next: ./run {shlex.join(analyze)} --out results")


def _require_room(out: Path, source: Path) -> None:
    from cohorts.omop.tables import LAYOUT
    from cohorts.tables.files.writing import ENDINGS

    if out.is_dir() or not out.name.lower().endswith(ENDINGS):
        raise InputError(f"--out needs the name of a file that ends in {', '.join(ENDINGS)}.")
    if out.resolve().is_relative_to(source.resolve()) and LAYOUT.table_of(out.resolve()):
        raise InputError(f"{out} has the name of a table of the extract. Choose another --out.")


def _lines(report: "Report") -> Iterator[str]:
    yield "Read: " + ", ".join(f"{table} ({rows:,})" for table, rows in report.tables.items())
    if report.absent:
        yield f"Not in the extract: {', '.join(report.absent)}"
    yield from (f"{name}: {fact}" for name, fact in report.facts)
    for each in report.omissions:
        yield f"Not computed: {'; '.join(each.features)}. {each.reason}"
    yield from (f"Notice: {notice}" for notice in report.notices)
