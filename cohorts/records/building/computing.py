"""The catalog's values for every patient-year, a batch of rows at a time."""

from collections.abc import Iterator
from datetime import date
from functools import cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection

from asthma_portal.arrays import BoolArray
from cohorts.features import Kind
from cohorts.records.catalog.definitions import ANY, COUNT, Definition, Values
from cohorts.records.catalog.gaps import Gap, gaps_in, holds_despite, mostly_unread
from cohorts.records.database import script

ROWS_PER_BATCH = 25_000
MEASURED = ["row", "days_ago", "in_year", "tags"]
FIELDS = ["value", "refills", "supply", "provider", "site", "item"]
WORDS = {"kind": "FROM kinds", "provider": "FROM provider_names", "site": "FROM site_names"}


def batches(db: DuckDBPyConnection, rows: int) -> Iterator[tuple[range, pa.Table]]:
    """Each batch's rows of the cohort, and their records, with `row` counted from the first.

    Words are added here as dictionaries, which is far quicker than to sort them with the records.
    """
    words = {key: _words(db, query) for key, query in WORDS.items()}
    for start in range(0, rows, ROWS_PER_BATCH):
        batch = range(start, min(start + ROWS_PER_BATCH, rows))
        bounds = {"start": batch.start, "stop": batch.stop}
        records = db.sql(script(__file__, "batch"), params=bounds).to_arrow_table()
        for key, table in words.items():
            found = table.drop_columns(key).take(pc.index_in(records[key], table[key]))
            for name in found.column_names:
                records = records.append_column(name, found[name])
        yield batch, records


def _words(db: DuckDBPyConnection, query: str) -> pa.Table:
    table = db.sql(query).to_arrow_table().combine_chunks()
    columns = [
        each.dictionary_encode() if each.type == pa.string() else each for each in table.columns
    ]
    return pa.table(columns, table.column_names)


def compute(catalog: tuple[Definition, ...], table: pa.Table, rows: int) -> pd.DataFrame:
    records = table.select(MEASURED + FIELDS).to_pandas(split_blocks=True)
    unread = cache(partial(mostly_unread, records, rows=rows))
    values: dict[str, Values] = {}
    for definition in catalog:
        values[definition.name] = found = definition.values(records, rows)
        kind, *tags = definition.of.split()
        if tags and isinstance(found, np.ndarray) and unread(kind, definition.hidden_by).any():
            chosen = COUNT.compute(records[["row"]][definition.chosen(records)], rows)
            found[unread(kind, definition.hidden_by) & (np.asarray(chosen) == 0)] = np.nan
    return pd.DataFrame(values, copy=False)


def with_gaps(
    catalog: tuple[Definition, ...],
    values: pd.DataFrame,
    index_dates: pd.Series,
    gaps: dict[date, tuple[Gap, ...]],
) -> pd.DataFrame:
    period, dates = pd.factorize(index_dates)

    def column(definition: Definition) -> pd.Series:
        known = values[definition.name]
        found = [gaps_in(definition, gaps[day.date()], day.date()) for day in dates]
        if any(found):
            lacking = np.array([bool(each) for each in found])
            holds = np.array(
                [all(holds_despite(definition, gap) for gap in each) for each in found]
            )
            known = known.mask(lacking[period] & ~(holds[period] & _is_found(definition, known)))
        return known.astype("category") if definition.measure.kind is Kind.CATEGORY else known

    return pd.DataFrame({each.name: column(each) for each in catalog}, copy=False)


def _is_found(definition: Definition, values: pd.Series) -> BoolArray:
    """A reading of 0 was found. A count of 0 only says that nothing was."""
    counts = definition.measure in (ANY, COUNT)
    return (values != 0 if counts else values.notna()).to_numpy()
