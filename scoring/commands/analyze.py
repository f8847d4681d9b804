"""Train a model on a patient table, mine its rules, and write a report and a ranked worklist."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from cohorts.commands import column_options
from scoring.commands import setting_options


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("table", type=Path, help="CSV, TSV, Excel or Parquet; a row per patient and period")
    add("--out", metavar="DIR", type=Path, required=True, help="the folder to write to")
    add("--score", metavar="TABLE", type=Path, help="patients to rank (default: the current rows)")
    add("--curation", metavar="FILE", type=Path, help="knowledge exported from the workbench")
    column_options.add_arguments(parser)
    setting_options.add_model_arguments(parser)
    setting_options.add_rule_arguments(parser)


def run(args: Namespace) -> None:
    columns = column_options.columns_from(args)

    from scoring.commands.analyze_files import analyze_files

    analyze_files(args, columns)
