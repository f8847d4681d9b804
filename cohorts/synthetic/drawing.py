"""One invented population's records, as the CDM tables from which every layout is written."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cohorts.synthetic.chart import Chart
from cohorts.synthetic.histories import write_histories
from cohorts.synthetic.population import Population
from cohorts.synthetic.registry import registry_tables

Records = dict[str, pa.Table]


def draw_records(
    persons: int,
    seed: int = 0,
    *,
    years: int = 5,
    last_year: int | None = None,
    until: date | None = None,
) -> Records:
    """CDM 5.4 tables that end with `last_year` (by default, last year).

    With `until`, no record begins after that day.
    """
    last_year = last_year or date.today().year - 1
    rng = np.random.default_rng(seed)
    population = Population.draw(rng, persons, range(last_year - years + 1, last_year + 1))
    chart = Chart(rng, population)
    write_histories(chart)
    tables = registry_tables(rng, population) | chart.tables()
    return up_to(until, tables) if until else tables


def up_to(day: date, records: Records) -> Records:
    """The records that began by that day. A table's first date is that on which its own begin."""

    def begun(table: pa.Table) -> pa.Table:
        dates = [name for name in table.column_names if name.endswith("_date")]
        return table.filter(pc.field(dates[0]) <= day) if dates else table

    return {name: begun(table) for name, table in records.items()}
