"""A patient table as a file that `load_table` reads back the same."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from asthma_portal.process.scratch import draft_of
from asthma_portal.spreadsheets import defused_column
from cohorts.columns import COLUMNS, Columns
from cohorts.features import Kind
from cohorts.patient_table import Layout, PatientTable

ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet")
ROWS_AT_ONCE = 25_000


def columns_path(path: Path) -> Path:
    return path.with_name(path.name.removesuffix(".gz")).with_suffix(".columns.json")


def write_table(table: PatientTable, path: Path) -> None:
    """Writes the table, whole or not at all, and its choices of columns at `columns_path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with draft_of(path) as draft:
        _write(_flat(table), draft)
    with draft_of(columns_path(path)) as draft:
        draft.write_bytes(msgspec.json.format(COLUMNS.to_json(_choices(table.layout))))


def _flat(table: PatientTable) -> pa.Table:
    columns = table.layout.columns
    labels = pa.array([period.label for period in table.layout.periods])
    cells = {
        columns.id: table.keys["id"],
        columns.period: labels.take(table.period),
        **dict(table.details.items()),
        **{name: _narrowed(pa.array(values)) for name, values in table.values.items()},
        columns.outcome: pa.array(table.keys["outcome"].to_numpy(), mask=~table.labelled),
    }
    return pa.table(cells)


def _narrowed(values: pa.Array) -> pa.Array:
    """Whole numbers as integers, which are written several times faster."""
    if pa.types.is_floating(values.type):
        with suppress(pa.ArrowInvalid):
            return values.cast(pa.int32())
    return values


def _write(cells: pa.Table, path: Path) -> None:
    name = path.name.lower()
    if name.endswith(".parquet"):
        pq.write_table(cells, path)
        return
    names = defused_column(pa.array(cells.column_names)).to_pylist()
    delimiter = "\t" if name.endswith((".tsv", ".tsv.gz")) else ","

    def text(start: int) -> pa.Buffer:
        rows = pa.table(list(map(defused_column, cells.slice(start, ROWS_AT_ONCE).columns)), names)
        options = pyarrow.csv.WriteOptions(
            include_header=start == 0, delimiter=delimiter, batch_size=8192
        )
        pyarrow.csv.write_csv(rows, sink := pa.BufferOutputStream(), options)
        return sink.getvalue()

    with (
        pa.output_stream(path, "gzip" if name.endswith(".gz") else None) as file,
        ThreadPoolExecutor(pa.cpu_count()) as pool,
    ):
        for rows in pool.map(text, range(0, len(cells) or 1, ROWS_AT_ONCE)):
            file.write(rows)


def _choices(layout: Layout) -> Columns:
    """The layout's choices with every kind stated, as a blank column cannot show its own."""
    return replace(
        layout.columns,
        number=tuple(each.name for each in layout.features if each.kind is Kind.NUMBER),
        category=tuple(each.name for each in layout.features if each.kind is Kind.CATEGORY),
    )
