"""The catalog's values for the rows of one batch, from their records."""

from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.records.catalog.definitions import ANY, COUNT, Chosen, Definition, Values, tagged
from cohorts.records.catalog.gaps import Gap, gaps_in, holds_despite, mostly_unread

CHOSEN_BY = ["row", "days_ago", "in_year", "tags"]
ORDER = ["place", "day", "kind", "value", "refills", "supply", "provider", "site"]


def order_of(records: pa.Table) -> IntArray:
    """By `place`, and the few that share one by all else, so that no order is left to chance."""
    place = records["place"].to_numpy()
    order = np.argsort(place)
    place = place.take(order)
    repeats = np.flatnonzero(place[1:] == place[:-1])
    tied = np.union1d(repeats, repeats + 1)
    keys = records.select(ORDER).take(order[tied])
    order[tied] = order[tied][pc.sort_indices(keys, [(name, "ascending") for name in ORDER])]
    return order


def compute(
    catalog: tuple[Definition, ...],
    table: pa.Table,
    order: IntArray,
    index_dates: pa.ChunkedArray,
    gaps: dict[date, tuple[Gap, ...]],
) -> pa.Table:
    """A column for each feature: text, or numbers in the smallest type that holds them."""
    records = table.select(CHOSEN_BY).to_pandas(split_blocks=True, use_threads=False)
    rows, days = len(index_dates), index_dates.unique()
    periods = pc.index_in(index_dates, days).to_numpy()
    places = cache(lambda kind: order[tagged(records, kind)[order]])
    of_kind = cache(lambda kind: records.take(places(kind)))
    unread = cache(lambda kind, tag: mostly_unread(of_kind(kind), kind, tag, rows))
    columns = {}
    for definition in catalog:
        kind, *tags = definition.of.split()
        chosen = Chosen(table, places(kind).compress(definition.chosen(of_kind(kind))))
        found = definition.measure.compute(chosen, rows)
        if tags and isinstance(found, np.ndarray) and unread(kind, definition.hidden_by).any():
            has_none = np.asarray(COUNT.compute(chosen, rows)) == 0
            found[unread(kind, definition.hidden_by) & has_none] = np.nan
        lacking = [gaps_in(definition, gaps[day], day) for day in days.to_pylist()]
        columns[definition.name] = _compact(_with_gaps(definition, found, lacking, periods))
    return pa.table(columns)


def _with_gaps(
    definition: Definition, values: Values, gaps: list[list[Gap]], periods: IntArray
) -> Values:
    """`gaps` is by period, and `periods` has each row's."""
    if any(gaps):
        lacking = np.array([bool(each) for each in gaps])
        holds = np.array([all(holds_despite(definition, gap) for gap in each) for each in gaps])
        values[lacking[periods] & ~(holds[periods] & _is_found(definition, values))] = np.nan
    return values


def _compact(values: Values) -> pa.Array:
    if isinstance(values, pd.Categorical):
        return pa.array(values).cast(pa.string()).dictionary_encode()
    is_blank = np.isnan(values)
    blanks, numbers = (
        (is_blank, np.where(is_blank, 0, values)) if is_blank.any() else (None, values)
    )
    for kind in (np.int8, np.int16, np.int32):
        with np.errstate(invalid="ignore"):
            if ((narrow := numbers.astype(kind)) == numbers).all():
                return pa.array(narrow, mask=blanks)
    return pa.array(numbers, mask=blanks)


def _is_found(definition: Definition, values: Values) -> BoolArray:
    """A reading of 0 was found. A count of 0 only says that nothing was."""
    counts = definition.measure in (ANY, COUNT)
    return np.asarray(values != 0 if counts else pd.notna(values))
