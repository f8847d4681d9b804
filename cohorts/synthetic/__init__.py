"""A plainly synthetic population, for the demo, the tests and the benchmark.

`drawing` invents its records once, and each layout has a writer of them. Every rate here is
model-written to look believable. None is a clinical finding.
"""

from datetime import date
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq

from cohorts.synthetic.drawing import Records, draw_records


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
    """Draws a population and writes it as an OMOP extract; counts rows."""
    records = draw_records(persons, seed, years=years, last_year=last_year, until=until)
    return write_omop(folder, records, csv=csv)


def write_omop(folder: Path, records: Records, *, csv: bool = False) -> int:
    """Writes a file for each table; counts rows."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in records.items():
        if csv:
            pyarrow.csv.write_csv(table, folder / f"{name}.csv")
        else:
            pq.write_table(table, folder / f"{name}.parquet")
    return sum(map(len, records.values()))
