"""A file and the choices about its columns, as a patient table."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.errors import InputError
from cohorts.columns import Columns
from cohorts.features import Kind
from cohorts.patient_table import Layout, PatientTable
from cohorts.tables.cells.categories import read_categories
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import Problem, TableError, collected_in, listed, refuse
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.opening import open_sheet, read_sheet
from cohorts.tables.reading.choices import (
    check_choices,
    choices_found,
    feature_names,
    with_fhir_id,
    without_ignored,
)
from cohorts.tables.reading.event_dates import order_of_event_dates
from cohorts.tables.reading.featureless import without_featureless, without_repeat_forms
from cohorts.tables.reading.features import (
    ReadFeature,
    age_problems,
    read_feature_to_score,
    read_new_feature,
)
from cohorts.tables.reading.keys import patient_ids, read_keys


def load_table(
    path: Path | str, columns: Columns, like: Layout | None = None, *, narrow: bool = False
) -> PatientTable:
    """Reads a table to learn from or, given the layout that a model learned from, one to score.

    A table to score needs only the ID and the layout's features, and reads them as the same kinds.
    It is ready for the model once it is `conformed`.

    With `narrow`, a table to learn from holds counts as small integers, to save memory.
    """
    sheet = open_sheet(Path(path), *_sought(columns, like))
    return from_sheet(sheet, columns, like, narrow=narrow)


def from_bytes(
    data: bytes,
    columns: Columns,
    like: Layout | None = None,
    as_of: date | None = None,
    needs: Iterable[str] = (),
) -> PatientTable:
    """As `load_table`, for bytes."""
    sheet = read_sheet(data, *_sought(columns, like))
    refuse([sheet.names.no_such(name) for name in needs if not sheet.names.find(name)])
    return from_sheet(sheet, columns, like, as_of)


def _sought(columns: Columns, like: Layout | None) -> tuple[str | None, list[str]]:
    """A workbook's sheet, and names in the header. A sheet to score is told by its columns."""
    keys = [name for name in (columns.id, columns.outcome) if name]
    return (None, keys + [each.name for each in like.features]) if like else (columns.sheet, keys)


def from_frame(frame: pd.DataFrame, columns: Columns, like: Layout | None = None) -> PatientTable:
    """As `load_table`, for a pandas frame."""
    cells = [_as_arrow(cells) for _, cells in frame.items()]
    return from_sheet(Sheet.of(pa.table(cells, names=list(map(str, frame)))), columns, like)


def from_sheet(
    sheet: Sheet,
    columns: Columns,
    like: Layout | None = None,
    as_of: date | None = None,
    *,
    narrow: bool = False,
) -> PatientTable:
    """As `load_table`, for a sheet. No period may begin after `as_of`, the date of the data."""
    notices: list[str] = []
    if like:
        sheet = _renamed_as(sheet, like, columns)
        columns = choices_found(columns, sheet.names)
    else:
        columns, notices = without_ignored(check_choices(columns, sheet))
    columns = with_fhir_id(columns, sheet.cells.column_names)
    sheet = without_repeat_forms(sheet, columns)
    columns = replace(columns, date_order=order_of_event_dates(sheet, columns))
    problems: list[Problem] = []
    with collected_in(problems):
        keys = read_keys(sheet, columns, to_learn=like is None, as_of=as_of)
    with collected_in(problems):
        if like:
            readings = _known_features(sheet, columns, like)
        else:
            readings = _new_features(sheet, columns, narrow=narrow)
    if wrong := _age_problems(sheet, columns, like):
        problems = [each for each in problems if each.column != columns.age] + wrong
    refuse(problems)

    notices += [*sheet.notices, *keys.notices, *(each.notice for each in readings if each.notice)]
    read = {each.feature.name: each for each in readings if each.values is not None}
    if not read:
        raise InputError("No column is left to learn from. The table needs at least one feature.")
    features = tuple(each.feature for each in read.values())
    table = PatientTable(
        Layout(columns, features, keys.periods, tuple(notices)),
        keys.frame,
        pd.DataFrame({name: each.values for name, each in read.items()}, copy=False),
        _details(sheet, columns, learned=list(read)),
        pd.DataFrame({name: each.bounds for name, each in read.items() if each.bounds is not None}),
    )
    return table if like else without_featureless(table, table)


def _age_problems(sheet: Sheet, columns: Columns, like: Layout | None) -> list[Problem]:
    """Cells that are no age. A model that learned from ages in bands still takes those."""
    kinds = {each.name: each.kind for each in like.features} if like else {}
    if not columns.age or (like and kinds.get(columns.age) != Kind.NUMBER):
        return []
    return age_problems(sheet.column(columns.age, columns))


def _new_features(sheet: Sheet, columns: Columns, *, narrow: bool) -> list[ReadFeature]:
    patients = pc.count_distinct(patient_ids(sheet, columns).texts).as_py()
    names = feature_names(columns, sheet.cells.column_names)
    read = partial(read_new_feature, columns=columns, patients=patients, narrow=narrow)
    return _in_parallel(names, lambda name: read(sheet.column(name, columns)))


def _known_features(sheet: Sheet, columns: Columns, like: Layout) -> list[ReadFeature]:
    known = {each.name: each for each in like.features if each.name in sheet.cells.column_names}
    return _in_parallel(
        list(known), lambda name: read_feature_to_score(sheet.column(name, columns), known[name])
    )


def _in_parallel(names: Sequence[str], read: Callable[[str], ReadFeature]) -> list[ReadFeature]:
    """Reads columns side by side, as Arrow and numpy let go of the interpreter lock."""
    readings: list[ReadFeature] = []
    problems: list[Problem] = []
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        for future in [threads.submit(read, name) for name in names]:
            with collected_in(problems):
                readings.append(future.result())
    refuse(problems)
    return readings


def _renamed_as(sheet: Sheet, like: Layout, columns: Columns) -> Sheet:
    keys = [name for name in (columns.id, columns.risk) if name]
    spelling = {own: name for name, own in features_found(sheet.names, like, keys).items()}
    return replace(sheet, cells=sheet.cells.rename_columns(spelling))


def features_found(names: Names, like: Layout, keys: Sequence[str] = ()) -> dict[str, str]:
    """How a table spells a layout's features and these keys.

    A few features may be absent, for the check of new data to name. Half of them is another file.
    """
    wanted = [*keys, *(feature.name for feature in like.features)]
    found = {name: spelled for name in wanted if (spelled := names.find(name))}
    absent = [name for name in wanted if name not in found]
    if set(keys).intersection(absent) or len(absent) >= len(like.features) / 2:
        text = f"The table lacks columns that the model needs: {listed(absent, most=50)}."
        unread = [names.no_such(name) for name in absent if names.why_left_out(name)]
        raise TableError(Problem(text), *unread)
    return found


def _details(sheet: Sheet, columns: Columns, learned: list[str]) -> pd.DataFrame:
    """The details, and the subgroup and age columns that are not features."""
    details = {name: sheet.column(name, columns).cells().to_pandas() for name in columns.detail}
    for name in {*columns.subgroup, columns.age}.difference(learned, [None]):
        groups = pd.Series(read_categories(sheet.column(str(name), columns)))
        details[str(name)] = groups.astype("str").fillna("")
    in_order = [name for name in sheet.cells.column_names if name in details]
    return pd.DataFrame(details, index=pd.RangeIndex(len(sheet.rows)), columns=in_order)


def _as_arrow(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    return pa.array(cells.astype("str") if cells.dtype == object else cells)
