"""A plainly synthetic OMOP extract, for the demo, the tests and the benchmark.

Every rate here is model-written to look believable. None is a clinical finding.
"""

from datetime import date
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from cohorts.omop.synthetic.chart import Chart
from cohorts.omop.synthetic.histories import write_histories
from cohorts.omop.synthetic.population import Population
from cohorts.omop.synthetic.registry import registry_tables


def write_extract(
    folder: Path,
    persons: int,
    seed: int = 0,
    *,
    years: int = 5,
    last_year: int | None = None,
    until: date | None = None,
    csv: bool = False,
) -> int:
    """Writes CDM 5.4 tables that end with `last_year` (by default, last year); counts rows.

    With `until`, no record begins after that day.
    """
    last_year = last_year or date.today().year - 1
    rng = np.random.default_rng(seed)
    population = Population.draw(rng, persons, range(last_year - years + 1, last_year + 1))
    chart = Chart(rng, population)
    write_histories(chart)
    tables = registry_tables(rng, population) | chart.tables()
    if until:
        tables = {name: _up_to(until, table) for name, table in tables.items()}
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        if csv:
            pyarrow.csv.write_csv(table, folder / f"{name}.csv")
        else:
            pq.write_table(table, folder / f"{name}.parquet")
    return sum(map(len, tables.values()))


def _up_to(day: date, table: pa.Table) -> pa.Table:
    """A table's first date is the day on which its record begins."""
    dates = [name for name in table.column_names if name.endswith("_date")]
    return table.filter(pc.field(dates[0]) <= day) if dates else table
