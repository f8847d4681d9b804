"""Two tables that people make by hand, and that are read whole: area measures, and details."""

import re
from collections.abc import Collection

import pandas as pd

from asthma_portal.arrays import FloatArray
from asthma_portal.errors import InputError
from cohorts.extracts.finding import File
from cohorts.tables.cells.column import without_point_zero
from cohorts.tables.cells.numbers import Numbers, read_numbers
from cohorts.tables.cells.problems import quoted, refuse
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.opening import read_file, read_sheet

AREAS = "area_measures"
DETAILS = "patient_details"


def read_areas(file: File, places: pd.DataFrame) -> pd.DataFrame:
    """Each number column of the area table, for each of `places`.

    The columns of `places`, such as `zip`, are those that the area table may name its rows by.
    """
    choices = tuple(places.columns)
    try:
        sheet = read_sheet(read_file(file.path))
        key, keys = _keys(sheet, choices)
        names = [name for name in sheet.cells.column_names if _plain(name) not in choices]
        columns = {_area_name(name): read_numbers(sheet.column(name)) for name in names}
        measures = {name: _measure(each) for name, each in columns.items() if each.known.any()}
        areas = _by_key(pd.DataFrame(measures, index=_comparable(keys, key)))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    return areas.reindex(_comparable(places[key], key)).set_axis(places.index)


def read_details(file: File, key: str, taken: Collection[str]) -> pd.DataFrame:
    """Names, phone numbers and the like, by the person's ID in the column `key`."""
    try:
        sheet = read_sheet(read_file(file.path))
        _, keys = _keys(sheet, (key,))
        names = [name for name in sheet.cells.column_names if _plain(name) != key]
        if clashes := [name for name in names if _plain(name) in taken]:
            raise InputError(f"The cohort has its own {quoted(clashes[0])}. Rename that column.")
        cells = {name: sheet.column(name).cells().to_pandas().array for name in names}
        return _by_key(pd.DataFrame(cells, index=keys, dtype="str"))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error


def _measure(numbers: Numbers) -> FloatArray:
    unclear = numbers.stray | numbers.unsettled
    refuse(numbers.column.problems(unclear, "{} is not a plain number. Correct it, or empty it."))
    return numbers.by_row()


def _keys(sheet: Sheet, choices: tuple[str, ...]) -> tuple[str, pd.Series]:
    for key in choices:
        if name := sheet.names.find(key):
            return key, without_point_zero(sheet.column(name).cells()).to_pandas()
    raise InputError(f"It needs a column named {' or '.join(choices)}.")


def _by_key(table: pd.DataFrame) -> pd.DataFrame:
    table = table[table.index != ""]
    if table.index.has_duplicates:
        raise InputError(f"{quoted(table.index[table.index.duplicated()][0])} has two rows.")
    return table


def _comparable(keys: pd.Series, key: str) -> pd.Series:
    """Spreadsheets drop the leading zeros of ZIP and census codes; some sites keep ZIP+4."""
    keys = keys.astype("str").fillna("").str.lower().str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if key == "zip":
        keys = keys.str.replace(r"^(\d{4,5})-?\d{4}$", r"\1", regex=True)
    return keys if key.endswith("_id") else keys.str.lstrip("0")


def _area_name(name: str) -> str:
    return f"area_{_plain(name).removeprefix('area_')}"


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
