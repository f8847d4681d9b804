"""A site's mapping as CSV, which the page gives and the commands take."""

import csv
import io
from collections.abc import Iterable
from dataclasses import astuple
from typing import cast

from asthma_portal.errors import InputError
from asthma_portal.spreadsheets import FORMULA_START, to_csv
from cohorts.records.codes.mapping import Choices, Kind, MappedCode, as_shown
from cohorts.tables.cells.problems import quoted

HEADER = ["kind", "code", "meaning"]


def write_mapping(mapping: Iterable[MappedCode]) -> bytes:
    return to_csv(HEADER, map(astuple, mapping))


def read_mapping(data: bytes, choices: Choices) -> tuple[MappedCode, ...]:
    try:
        header, *rows = [*csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))] or [[]]
    except (UnicodeDecodeError, csv.Error):
        raise InputError("The mapping is not a CSV file in UTF-8.") from None
    if header != HEADER:
        raise InputError(f"The mapping's first row must be {','.join(HEADER)}.")
    found: dict[tuple[Kind, str], MappedCode] = {}
    for number, row in enumerate(rows, start=2):
        if any(row):
            each = _mapped(row, choices, f"Row {number} of the mapping")
            if found.setdefault((each.kind, each.code), each) != each:
                raise InputError(f"The mapping gives {quoted(each.code)} two meanings.")
    return tuple(sorted(found.values()))


def _mapped(row: list[str], choices: Choices, place: str) -> MappedCode:
    cells = list(map(as_shown, row))
    if len(cells) != len(HEADER) or not all(cells):
        raise InputError(f"{place} needs a kind, a code and a meaning.")
    kind, code, meaning = cast(Kind, cells[0]), row[1], cells[2]
    if kind not in choices:
        raise InputError(f"{place} has the kind {quoted(kind)}. Use {', '.join(choices)}.")
    if meaning not in choices[kind]:
        keys = ", ".join(choices[kind])
        raise InputError(f"{place} has the meaning {quoted(meaning)}. For a {kind}, use {keys}.")
    is_defused = code.startswith("'") and FORMULA_START.match(code[1:])
    return MappedCode(kind, as_shown(code[1:] if is_defused else code), meaning)
