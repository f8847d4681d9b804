"""The options of a build from records, on the command line."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Iterable
from datetime import date
from typing import Any


def iso_date(text: str) -> date:
    return date.fromisoformat(text)


DAY = {"type": iso_date, "metavar": "YYYY-MM-DD"}
FLAGS: dict[str, tuple[str, dict[str, Any]]] = {
    "outcome_diagnosis": (
        "which asthma diagnosis makes a hospital visit a poor outcome (default: principal)",
        {"choices": ["principal", "any"]},
    ),
    "extract_end": (
        "the last day with complete data (default: by the latest visit)",
        DAY,
    ),
    "index_date": (
        "describe patients by the 12 months to this day (default: the end)",
        DAY,
    ),
    "first_year": ("leave out earlier years", {"type": int, "metavar": "YEAR"}),
    "date_order": ("how to read 03/04/2020", {"choices": ["month-first", "day-first"]}),
    "accept_unclear": (
        "go on even if many visits or diagnoses that may be outcomes are not understood",
        {"action": "store_true"},
    ),
    "mrn_system": ("in FHIR, the identifier that staff know patients by", {"metavar": "SYSTEM"}),
    "time_zone": ("in FHIR, where a time's day is taken (default: TIME_ZONE)", {"metavar": "ZONE"}),
    "run_out_days": (
        "in claims, the default end is this long before the latest claim (default: 90)",
        {"type": int, "metavar": "DAYS"},
    ),
}


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def add_options(parser: ArgumentParser, options: Iterable[str]) -> None:
    for option in options:
        text, form = FLAGS[option]
        parser.add_argument(flag(option), default=SUPPRESS, help=text, **form)


def options_given(args: Namespace) -> dict[str, Any]:
    return {option: getattr(args, option) for option in FLAGS if option in args}
