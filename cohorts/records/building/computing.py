"""The catalog's values for the rows of one batch, from their records."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.arrays import BoolArray, IntArray
from cohorts.records.catalog.definitions import ANY, COUNT, Definition, Values, tagged
from cohorts.records.catalog.gaps import Gap, gaps_in, holds_despite, mostly_unread

MEASURED = ["row", "days_ago", "in_year", "tags"]
FIELDS = ["value", "refills", "supply", "provider", "site", "item"]
TIES = ["day", "kind", "value", "refills", "supply", "provider", "site"]


def in_order(records: pa.Table) -> pa.Table:
    """By row, oldest first, and then by all else, so that no order is left to chance."""
    [batch] = records.combine_chunks().to_batches() or [records]  # A table sorts far more slowly.
    age = pc.subtract(pc.shift_left(batch["row"].cast(pa.int64()), 32), batch["days_ago"])
    keys = batch.select(TIES).add_column(0, "age", age)
    order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names])
    return pa.table(batch.take(order))


def compute(
    catalog: tuple[Definition, ...],
    table: pa.Table,
    index_dates: pa.ChunkedArray,
    gaps: dict[date, tuple[Gap, ...]],
) -> pa.Table:
    """A column for each feature: text, or numbers in the smallest type that holds them."""
    records = table.select(MEASURED + FIELDS).to_pandas(split_blocks=True, use_threads=False)
    rows, days = len(index_dates), index_dates.unique()
    periods = pc.index_in(index_dates, days).to_numpy()
    of_kind = cache(lambda kind: records[tagged(records, kind)])
    unread = cache(lambda kind, tag: mostly_unread(of_kind(kind), kind, tag, rows))
    columns = {}
    for definition in catalog:
        kind, *tags = definition.of.split()
        found = definition.values(own := of_kind(kind), rows)
        if tags and isinstance(found, np.ndarray) and unread(kind, definition.hidden_by).any():
            chosen = replace(definition, measure=COUNT).values(own, rows)
            found[unread(kind, definition.hidden_by) & (np.asarray(chosen) == 0)] = np.nan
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
    numbers = pa.array(values, from_pandas=True)
    for kind in (pa.int8(), pa.int16(), pa.int32()):
        with suppress(pa.ArrowInvalid):
            return numbers.cast(kind)
    return numbers


def _is_found(definition: Definition, values: Values) -> BoolArray:
    """A reading of 0 was found. A count of 0 only says that nothing was."""
    counts = definition.measure in (ANY, COUNT)
    return np.asarray(values != 0 if counts else pd.notna(values))
