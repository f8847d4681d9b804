"""A file and the choices about its columns, as a patient table."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.features import Feature
from cohorts.patient_table import Layout, PatientTable
from cohorts.tables.categories import read_categories
from cohorts.tables.choices import check_choices, choices_found, feature_names
from cohorts.tables.files import read_file, read_sheet
from cohorts.tables.keys import read_keys
from cohorts.tables.names import Names
from cohorts.tables.problems import Problem, Problems, TableError, listed
from cohorts.tables.reading import Reading, read_known_feature, read_new_feature
from cohorts.tables.sheet import Sheet


def load_table(path: Path | str, columns: Columns, like: Layout | None = None) -> PatientTable:
    """Reads a table to learn from or, given the layout that a model learned from, one to score.

    A table to score needs only the ID and the layout's features, and reads them as the same kinds.
    """
    return from_sheet(read_sheet(read_file(Path(path))), columns, like)


def from_frame(frame: pd.DataFrame, columns: Columns, like: Layout | None = None) -> PatientTable:
    """As `load_table`, for a pandas frame."""
    cells = [_as_arrow(cells) for _, cells in frame.items()]
    return from_sheet(Sheet.of(pa.table(cells, names=list(map(str, frame)))), columns, like)


def from_sheet(sheet: Sheet, columns: Columns, like: Layout | None = None) -> PatientTable:
    if like:
        sheet = _renamed_as(sheet, like, columns)
    columns = (choices_found if like else check_choices)(columns, sheet.names)
    problems = Problems()
    with problems.gathered():
        keys = read_keys(sheet, columns, to_learn=like is None)
    with problems.gathered():
        if like:
            readings = known_features(sheet, columns, like.features)
        else:
            readings = _new_features(sheet, columns)
    problems.refuse_any()

    values = {each.feature.name: each.values for each in readings if each.values is not None}
    if not values:
        raise InputError("No column is left to learn from. The table needs at least one feature.")
    notices = [*sheet.notices, *keys.notices, *(each.notice for each in readings if each.notice)]
    features = tuple(each.feature for each in readings if each.feature.name in values)
    return PatientTable(
        Layout(columns, features, keys.periods, tuple(notices)),
        keys.frame,
        pd.DataFrame(values, copy=False),
        _details(sheet, columns, learned=list(values)),
    )


def _new_features(sheet: Sheet, columns: Columns) -> list[Reading]:
    patients = pc.count_distinct(sheet.column(columns.id).texts).as_py()
    names = feature_names(columns, sheet.cells.column_names)
    return _each(
        names, lambda name: read_new_feature(sheet.column(name, columns), columns, patients)
    )


def known_features(sheet: Sheet, columns: Columns, known: Sequence[Feature]) -> list[Reading]:
    features = {feature.name: feature for feature in known}
    return _each(
        list(features), lambda name: read_known_feature(sheet.column(name, columns), features[name])
    )


def _each(names: Sequence[str], read: Callable[[str], Reading]) -> list[Reading]:
    """Reads columns side by side, as Arrow and numpy let go of the interpreter lock."""
    readings, problems = [], Problems()
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        for future in [threads.submit(read, name) for name in names]:
            with problems.gathered():
                readings.append(future.result())
    problems.refuse_any()
    return readings


def _renamed_as(sheet: Sheet, like: Layout, columns: Columns) -> Sheet:
    needed = [columns.id, *(feature.name for feature in like.features)]
    needed += [columns.risk] if columns.risk else []
    spelling = {spelled: name for name, spelled in require_columns(sheet.names, needed).items()}
    return replace(sheet, cells=sheet.cells.rename_columns(spelling))


def require_columns(names: Names, needed: Sequence[str]) -> dict[str, str]:
    """How the table spells each column that a model needs."""
    found = {name: spelled for name in needed if (spelled := names.find(name))}
    if absent := [name for name in needed if name not in found]:
        text = f"The table lacks columns that the model needs: {listed(absent, most=50)}."
        raise TableError(Problem(text))
    return found


def _details(sheet: Sheet, columns: Columns, learned: list[str]) -> pd.DataFrame:
    """Subgroup and age columns that are not features are kept here, to group by."""
    details = {name: sheet.column(name, columns).cells().to_pandas() for name in columns.detail}
    for name in {*columns.subgroup, columns.age}.difference(learned, [None]):
        groups = pd.Series(read_categories(sheet.column(str(name), columns)))
        details[str(name)] = groups.astype("str").fillna("")
    in_order = [name for name in sheet.cells.column_names if name in details]
    return pd.DataFrame(details, index=pd.RangeIndex(len(sheet.rows)), columns=in_order)


def _as_arrow(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    return pa.array(cells.astype("str") if cells.dtype == object else cells)
