"""What a feature is: a choice among a patient's records, and a measure of those chosen.

The cohort builder and the patient page both go through `Definition.chosen`, so a value and the
records shown for it cannot disagree.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from cohorts.features import Direction, Feature, Kind, Wording

DAYS_IN_YEAR = 365.25
Values = FloatArray | pd.Categorical


@dataclass(frozen=True)
class Chosen:
    """The records at some places. Only the columns that a measure asks for are gathered."""

    records: pa.Table
    places: IntArray

    def __getitem__(self, column: str) -> np.ndarray:
        cells: np.ndarray = self.records[column].take(self.places).to_numpy()
        return cells

    def tagged(self, tags: str) -> BoolArray:
        return tagged(self.records.select(["tags"]).take(self.places).to_pandas(), tags)


@dataclass(frozen=True)
class Measure:
    """`compute` takes the chosen records and the number of cohort rows, and gives a value a row.

    Records have `row`, `days_ago`, `in_year`, `tags` and the `field`, by row and oldest first.
    """

    compute: Callable[[Chosen, int], Values]
    field: str = "days_ago"
    kind: Kind = Kind.NUMBER


@dataclass(frozen=True)
class Definition:
    """Chooses the records that have every tag in `of`, the first of which is the kind of record.

    It looks back 12 months, unless it is cut to the last `days` or `ever` lifts the limit.
    Any record with the tag `hidden_by` may be one of its own, so beside one it is never 0.
    """

    name: str
    wording: Wording
    measure: Measure
    of: str
    days: int | None = None
    ever: bool = False
    direction: Direction | None = None
    hidden_by: str | None = None

    @property
    def feature(self) -> Feature:
        return Feature(self.name, self.measure.kind, self.wording)

    def chosen(self, records: pd.DataFrame) -> BoolArray:
        chosen = tagged(records, self.of)
        if self.days:
            return chosen & (records["days_ago"].to_numpy() < self.days)
        return chosen if self.ever else chosen & records["in_year"].to_numpy()


def tagged(records: pd.DataFrame, tags: str) -> BoolArray:
    """Asks each distinct set of tags once, and spreads the answers over the records."""
    column, wanted = cast(pd.Categorical, records["tags"].array), set(tags.split())
    fits = np.array([wanted.issubset(each.split()) for each in column.categories.tolist()], bool)
    return fits.take(column.codes)


def _count(records: Chosen, rows: int) -> FloatArray:
    return np.bincount(records["row"], minlength=rows).astype(float)


def _summary(how: str, cells: np.ndarray, records: Chosen, rows: int) -> FloatArray:
    values, is_known = np.full(rows, np.nan), ~np.isnan(cells)
    if is_known.any():
        known = pd.Series(cells[is_known]).groupby(records["row"][is_known], sort=False).agg(how)
        values[known.index] = known
    return values


def summary(how: str, field: str = "value") -> Measure:
    """The min, max, mean or last of a field, to two decimals; missing where there is none."""
    return Measure(lambda found, rows: _summary(how, found[field], found, rows).round(2), field)


def total(field: str) -> Measure:
    """0 without records, but missing where there are records and none has the field."""

    def compute(records: Chosen, rows: int) -> FloatArray:
        return np.where(_count(records, rows), summary("sum", field).compute(records, rows), 0)

    return Measure(compute, field)


def distinct(field: str) -> Measure:
    """How many different values the field has; 0 or missing as in `total`."""

    def compute(records: Chosen, rows: int) -> FloatArray:
        codes, _ = pd.factorize(records[field])
        pairs = np.sort((records["row"].astype(np.int64) << 32 | codes)[codes >= 0])
        found = np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32, minlength=rows)
        return np.where((found == 0) & (_count(records, rows) > 0), np.nan, found)

    return Measure(compute, field)


def share(tag: str) -> Measure:
    """The whole percent of the records that also have the tag; missing without records."""

    def compute(records: Chosen, rows: int) -> FloatArray:
        return _summary("mean", 100.0 * records.tagged(tag), records, rows).round()

    return Measure(compute)


def latest_of(categories: dict[str, str], otherwise: str | None = None) -> Measure:
    """The category for the tag that the latest record has."""

    def compute(records: Chosen, rows: int) -> pd.Categorical:
        row = records["row"]
        is_last = np.diff(row, append=rows) > 0
        values = np.full(rows, otherwise, object)
        for tag, category in categories.items():
            values[row[is_last & records.tagged(tag)]] = category
        return pd.Categorical(values)

    return Measure(compute, kind=Kind.CATEGORY)


COUNT = Measure(_count)
ANY = Measure(lambda records, rows: np.minimum(_count(records, rows), 1))
DAYS_SINCE_LAST = summary("min", "days_ago")
YEARS_SINCE_FIRST = Measure(
    lambda records, rows: _summary("max", records["days_ago"], records, rows) // DAYS_IN_YEAR
)
