"""A data dictionary: a table with a row per column, giving its label, unit and value words."""

import re

from asthma_portal.errors import InputError
from cohorts.features import Wording
from cohorts.tables.cells import limits
from cohorts.tables.cells.names import named_like
from cohorts.tables.cells.problems import Problem, TableError, quoted, refuse
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.opening import read_sheet

HEADINGS = {
    "column": r"(column|variable|field|variable field)( name)?|name",
    "label": r"((column|variable|field) )?label",
    "unit": r"units?",
    "values": r"values|value labels|categories",
}
BETWEEN_VALUES = r"[;|\n]"


def read_dictionary(data: bytes) -> dict[str, Wording]:
    try:
        limits.DICTIONARY_MB.check(len(data) / limits.MB)
        return _entries(read_sheet(data, having=["column"]))
    except InputError as error:
        raise InputError(f"The data dictionary cannot be read. {error}") from error


def _entries(sheet: Sheet) -> dict[str, Wording]:
    cells = _cells_by_heading(sheet)
    wording = {}
    for at, row in enumerate(sheet.rows.tolist()):
        name, label, unit, values = (
            cells[heading][at] if heading in cells else "" for heading in HEADINGS
        )
        if name in wording:
            raise TableError(Problem(f"{quoted(name)} is described twice.", row=row))
        if name:
            wording[name] = Wording(_spaced(label), _spaced(unit), values=_value_words(values, row))
    return wording


def _spaced(text: str) -> str:
    return " ".join(text.split())


def split_values(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, re.split(BETWEEN_VALUES, text))))


def _cells_by_heading(sheet: Sheet) -> dict[str, list[str]]:
    unread = (name for name in sheet.left_out if named_like(name, "|".join(HEADINGS.values())))
    refuse([sheet.names.no_such(name) for name in unread])
    cells = {
        heading: sheet.column(name).cells().to_pylist()
        for name in reversed(sheet.cells.column_names)
        for heading, pattern in HEADINGS.items()
        if named_like(name, pattern)
    }
    if "column" not in cells or len(cells) == 1:
        raise InputError('It needs the heading "column", and "label", "unit" or "values".')
    return cells


def _value_words(text: str, row: int) -> dict[str, str]:
    pairs = [pair.rpartition("=") for pair in split_values(text)]
    if not all(value and words for value, _, words in pairs):
        text = f'Write {quoted(text)} as pairs, such as "D=drowsy; F=fully alert".'
        raise TableError(Problem(text, "values", row))
    return {value.strip(): words.strip() for value, _, words in pairs}
