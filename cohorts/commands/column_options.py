"""The options that say which part each column plays, for every command that reads a table."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from asthma_portal.errors import InputError

if TYPE_CHECKING:
    from cohorts.columns import Columns
    from cohorts.patient_table import PatientTable

EVENT_DATES = {
    "death_date": "the date of death; the dead are never ranked",
    "last_hospital_visit": "the date of the last hospital visit, for events",
}
SINGLE = {
    "id": "the patient ID",
    "outcome": "the outcome; a row where it is blank is a current patient",
    "period": "the year, quarter, month or date of each row",
    "age": "age in years, to report on adults and children apart",
    **EVENT_DATES,
}
REPEATED = {
    "ignore": "do not read this column",
    "detail": "show this column, but never learn from it",
    "protected": "leave this feature out of the model, as race and ethnicity are by default",
    "subgroup": "report results for each value of this column",
    "keep": "learn from this column, though it would be left out",
    "category": "read this column as categories",
    "number": "read this column as numbers",
    "keep_na": "in this column, NA is a value and not a blank",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "columns", "Name the columns, or give --columns. An option marked * may be repeated."
    ).add_argument
    for name, text in SINGLE.items():
        add(f"--{name.replace('_', '-')}", metavar="COL", help=text)
    add("--positive", metavar="VALUE", action="append", help="* a poor outcome (default: 1, yes)")
    add("--risk-column", dest="risk", metavar="COL", help="explain these scores, made elsewhere")
    for name, text in REPEATED.items():
        option = f"--{name.replace('_', '-')}"
        add(option, metavar="COL", action="append", default=[], help=f"* {text}")
    add(
        "--missing",
        metavar="COL=VALUE",
        type=_column_and_value,
        action="append",
        default=[],
        help="* a value that stands for a blank, such as hour=99",
    )
    add("--date-order", choices=["month-first", "day-first"], help="how to read 03/04/2020")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the one with these columns)")
    add("--dictionary", metavar="FILE", type=Path, help="a table of labels, units and value words")
    add("--columns", metavar="FILE", type=Path, help="choices downloaded from a cohort's page")


def columns_from(args: Namespace, needed: Sequence[str] = ("id", "outcome")) -> "Columns":
    """The chosen columns. Options add to the lists of `--columns`, and replace the rest."""
    from cohorts.columns import COLUMNS, Columns
    from cohorts.tables.files.dictionary import read_dictionary
    from cohorts.tables.files.opening import read_file

    saved = COLUMNS.from_json(read_file(args.columns)) if args.columns else Columns(id="")
    single = [*SINGLE, "risk", "date_order", "decimal", "sheet"]
    chosen = {name: getattr(args, name) or getattr(saved, name) for name in single}
    chosen |= {name: (*getattr(saved, name), *getattr(args, name)) for name in REPEATED}
    columns = replace(saved, positive=tuple(args.positive or saved.positive), **chosen)
    if columns.outcome != saved.outcome:
        columns = replace(columns, outcome_definition="")
    if absent := [f"--{name}" for name in needed if not getattr(columns, name)]:
        raise InputError(f"Name the columns with {' and '.join(absent)}, or give --columns.")
    missing = dict(saved.missing)
    for name, value in args.missing:
        missing[name] = (*missing.get(name, ()), value)
    wording = read_dictionary(read_file(args.dictionary)) if args.dictionary else {}
    return replace(columns, missing=missing, wording=saved.wording | wording)


def load_to_learn(path: Path, columns: "Columns") -> "PatientTable":
    """Read a table, and protect each feature that is named like race or ethnicity."""
    from cohorts.tables import load_table
    from cohorts.tables.cells.names import named_like
    from cohorts.tables.previewing.proposals import RACE_OR_ETHNICITY

    table = load_table(path, columns, narrow=True)
    layout = table.layout
    found = [each.name for each in layout.features if named_like(each.name, RACE_OR_ETHNICITY)]
    protected = tuple(dict.fromkeys([*layout.columns.protected, *found]))
    features = tuple(replace(each, protected=each.name in protected) for each in layout.features)
    columns = replace(layout.columns, protected=protected)
    return replace(table, layout=replace(layout, columns=columns, features=features))


def _column_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise ArgumentTypeError("write the column and the value, as in hour=99")
    return name, value
