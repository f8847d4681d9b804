"""What omop_cohort, fhir_cohort and claims_cohort do, each for its kind of source."""

import gc
import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.errors import InputError
from asthma_portal.process.terminal import progress_bar
from asthma_portal.progress import within
from cohorts.commands.build_options import FLAGS, add_options, options_given
from cohorts.source_kinds import KINDS, OMOP, SourceKind

if TYPE_CHECKING:
    from cohorts.records.report import Report


def add_arguments(kind: SourceKind, parser: ArgumentParser) -> None:
    """Each takes all of omop_cohort's options, so that one script serves any source."""
    add = parser.add_argument
    add("source", type=Path, metavar="FOLDER_OR_ZIP", help="the records")
    add("--out", metavar="TABLE", type=Path, required=True, help=".csv, .tsv, .csv.gz or .parquet")
    add_options(parser, (each for each in FLAGS if kind.takes(each) or OMOP.takes(each)))
    add("--mapping", type=Path, metavar="FILE", help="your own codes, from the Code mapping page")
    parser.epilog = "Beside the table goes a .columns.json file, with each column's role."


def run(asked: SourceKind, args: Namespace) -> None:
    gc.set_threshold(100_000)  # The records are in arrays, so collections find next to nothing.
    # Arrow would clear a page of 2 MB for each short-lived array.
    os.environ.setdefault("MIMALLOC_ALLOW_THP", "0")

    from cohorts.records.asthma import ASTHMA
    from cohorts.records.codes.mapping_file import read_mapping
    from cohorts.records.options import site_options
    from cohorts.sources import OtherKind, build_from_extract, recognize
    from cohorts.tables.files.opening import read_file
    from cohorts.tables.files.writing import columns_path, write_table

    options = replace(site_options(), **options_given(args)).checked()
    if args.mapping:
        options = replace(options, mapping=read_mapping(read_file(args.mapping), ASTHMA.choices))
    try:
        kind = recognize(args.source, asked)
    except OtherKind as error:
        raise InputError(f"{error} Give it to {error.found.command}.") from error
    _require_room(args.out, args.source, kind)
    with progress_bar() as progress:
        built = build_from_extract(
            args.source, options, within(progress, 0, 0.9), kind=kind, with_records=False
        )
        progress("Writing the table", 0.9)
        write_table(built.narrow, args.out)
    print(*_lines(built.report), f"Wrote {args.out} and {columns_path(args.out)}.", sep="\n")
    if built.report.events:
        analyze = ["analyze", str(args.out), "--columns", str(columns_path(args.out))]
        print(f"Next: ./run {shlex.join(analyze)} --out results")


def _require_room(out: Path, source: Path, kind: SourceKind) -> None:
    from cohorts.sources import LAYOUTS
    from cohorts.tables.files.writing import ENDINGS

    if out.is_dir() or not out.name.lower().endswith(ENDINGS):
        raise InputError(f"--out needs the name of a file that ends in {', '.join(ENDINGS)}.")
    is_within = out.resolve().is_relative_to(source.resolve())
    if is_within and kind in LAYOUTS and LAYOUTS[kind].table_of(out.resolve()):
        raise InputError(f"{out} has the name of a table of the extract. Choose another --out.")


def _lines(report: "Report") -> Iterator[str]:
    yield f"Source: {KINDS[report.source].words}"
    yield "Read: " + ", ".join(f"{table} ({rows:,})" for table, rows in report.tables.items())
    if report.absent:
        yield f"Not in the extract: {', '.join(report.absent)}"
    yield from (f"{name}: {fact}" for name, fact in report.facts)
    for each in report.omissions:
        yield f"Not computed: {'; '.join(each.features)}. {each.reason}"
    yield from (f"Notice: {notice}" for notice in report.notices)
