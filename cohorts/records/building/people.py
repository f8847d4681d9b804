"""What is known of the person rather than from records: demographics, area and details."""

import re

import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.arrays import FloatArray
from asthma_portal.errors import InputError
from cohorts.extracts.finding import File
from cohorts.features import Feature, Kind, Wording
from cohorts.records.catalog.people import AREA_WORDING
from cohorts.tables.cells.column import without_point_zero
from cohorts.tables.cells.numbers import Numbers, read_numbers
from cohorts.tables.cells.problems import quoted, refuse
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.opening import read_file, read_sheet

# The first paper's groups. The concept IDs, with those for detailed races, are model-labelled.
UNKNOWN = "unknown or not reported"
GROUPS = {
    "sex": {"female": [8532], "male": [8507]},
    "race": {
        "White": [8527, 38003614, 38003615, 38003616],
        "Black or African American": [8516, *range(38003598, 38003610)],
        "Asian": [8515, *range(38003574, 38003598)],
        "American Indian or Alaska Native": [8657, 38003572, 38003573],
        "Native Hawaiian or other Pacific Islander": [8557, *range(38003610, 38003614)],
    },
    "ethnicity": {"Hispanic": [38003563], "non-Hispanic": [38003564]},
}
AREA_KEYS = ("location_id", "location_source_value", "zip", "county")


def demographics(rows: pd.DataFrame) -> pd.DataFrame:
    values: dict[str, pd.Series] = {"age": rows["age"].astype(float)}
    for name, groups in GROUPS.items():
        group_of = {concept: group for group, concepts in groups.items() for concept in concepts}
        values[name] = rows[name].map(group_of).fillna(UNKNOWN).astype("category")
    return pd.DataFrame(values)


def area_measures(db: DuckDBPyConnection, file: File, rows: pd.DataFrame) -> pd.DataFrame:
    """Each number column of the area table, for the place where each patient lives."""
    try:
        sheet = read_sheet(read_file(file.path))
        key, keys = _keys(sheet, AREA_KEYS)
        names = [name for name in sheet.cells.column_names if _plain(name) not in AREA_KEYS]
        columns = {_area_name(name): read_numbers(sheet.column(name)) for name in names}
        measures = {name: _measure(each) for name, each in columns.items() if each.known.any()}
        areas = _by_key(pd.DataFrame(measures, index=_comparable(keys, key)))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    places = db.sql(f"SELECT location_id, min({key}) AS area FROM location GROUP BY ALL").df()
    area_of = places.set_index("location_id")["area"]
    lives_in = rows["location"] if key == "location_id" else rows["location"].map(area_of)
    return areas.reindex(_comparable(lives_in, key)).reset_index(drop=True)


def _measure(numbers: Numbers) -> FloatArray:
    unclear = numbers.stray | numbers.unsettled
    refuse(numbers.column.problems(unclear, "{} is not a plain number. Correct it, or empty it."))
    return numbers.by_row()


def area_feature(name: str) -> Feature:
    label = f"the neighborhood's {name.removeprefix('area_').replace('_', ' ')}"
    return Feature(name, Kind.NUMBER, AREA_WORDING.get(name, Wording(label)))


def details(file: File, rows: pd.DataFrame, taken: set[str]) -> pd.DataFrame:
    """Names, phone numbers and the like, which the CDM leaves out and a care manager needs."""
    try:
        sheet = read_sheet(read_file(file.path))
        key, keys = _keys(sheet, ("person_id",))
        names = [name for name in sheet.cells.column_names if _plain(name) != key]
        if clashes := [name for name in names if _plain(name) in taken]:
            raise InputError(f"The cohort has its own {quoted(clashes[0])}. Rename that column.")
        cells = {name: sheet.column(name).cells().to_pylist() for name in names}
        people = _by_key(pd.DataFrame(cells, index=keys, dtype="str"))
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from error
    return people.reindex(rows["id"]).fillna("").reset_index(drop=True)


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
    return keys if key == "location_id" else keys.str.lstrip("0")


def _area_name(name: str) -> str:
    return f"area_{_plain(name).removeprefix('area_')}"


def _plain(name: str) -> str:
    return re.sub(r"\W+", "_", name.lower()).strip("_")
