"""A column as a few named groups. The groups owe nothing to the outcome, so they can be tested."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.bounds import as_numbers
from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from rules.items import Item, Scale
from rules.sentences import PLACEHOLDER, describe, describe_value

ADULT = 18
AGE_CUTS = (5.0, ADULT - 1.0, 64.0)
MOST_CATEGORIES = 10
BLANK = -1


@dataclass(frozen=True, eq=False)
class Grouping:
    """Rows in named groups.

    `group` has each row's position in `names`, or BLANK. `ordered` groups are ranges.
    """

    names: list[str]
    group: IntArray
    ordered: bool


def ages(table: PatientTable) -> FloatArray | None:
    """Each row's age in whole years. None without an age column, or if it holds no numbers."""
    name = table.layout.columns.age
    if name is None:
        return None
    cells = table.values[name] if name in table.values else table.details[name]
    years = np.floor(as_numbers(cells))
    return None if np.isnan(years).all() else years


def by_age(years: FloatArray) -> Grouping:
    """Group rows into the paper's four age groups."""
    return _ranges(years, list(AGE_CUTS), "years", Scale(0, np.inf, whole=True))


def by_value(column: pd.Series, training: BoolArray, wording: Wording) -> Grouping:
    """Group numbers by the training rows' quartiles, or categories by the commonest."""
    if not pd.api.types.is_numeric_dtype(column):
        return _categories(column, training, wording)
    numbers = column.to_numpy(float)
    known = np.sort(numbers[training & ~np.isnan(numbers)])
    if not len(known):
        return Grouping([], np.full(len(numbers), BLANK), ordered=False)
    scale = Scale(float(known[0]), float(known[-1]), whole=bool((known == known.round()).all()))
    if scale == Scale(0, 1, whole=True):
        names = [describe_value(value, wording, scale) for value in ("0", "1")]
        return Grouping(names, _range_of(numbers, [0]), ordered=False)
    quartiles = known[len(known) * np.arange(1, 4) // 4]
    cuts = np.unique(quartiles[quartiles < scale.highest]).tolist()
    return _ranges(numbers, cuts or [scale.lowest], wording.unit, scale)


def _ranges(numbers: FloatArray, cuts: list[float], unit: str, scale: Scale) -> Grouping:
    bare = Wording(unit=unit, phrasing=PLACEHOLDER)
    bounds = zip([None, *cuts], [*cuts, None], strict=True)
    names = [describe(Item("", above, up_to), bare, scale) for above, up_to in bounds]
    return Grouping(names, _range_of(numbers, cuts), ordered=True)


def _range_of(numbers: FloatArray, cuts: list[float]) -> IntArray:
    group = np.isnan(numbers) * np.int8(BLANK)
    for cut in cuts:
        group += numbers > cut
    return group


def _categories(column: pd.Series, training: BoolArray, wording: Wording) -> Grouping:
    cells = column.astype("category")
    sizes = cells[training].value_counts().drop("", errors="ignore")
    commonest = sorted(sizes.index, key=lambda name: (-sizes[name], name))
    shown = sorted(
        commonest[:MOST_CATEGORIES], key=lambda name: (name.isdigit() and len(name), name)
    )
    places = {"": BLANK} | {name: place for place, name in enumerate(shown)}
    by_code = np.array([*(places.get(name, len(shown)) for name in cells.cat.categories), BLANK])
    names = [describe_value(name, wording, None) for name in shown]
    return Grouping([*names, "all others"], by_code[cells.cat.codes.to_numpy()], ordered=False)
