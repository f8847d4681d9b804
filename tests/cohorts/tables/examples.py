"""Tables written in a test, and read as a user's file would be."""

from cohorts.columns import Columns
from cohorts.tables.files.opening import read_sheet
from cohorts.tables.reading.loading import from_sheet


def read(data, like=None, **choices):
    data = data.encode() if isinstance(data, str) else data
    columns = Columns(**{"id": "id", "outcome": "outcome"} | choices)
    return from_sheet(read_sheet(data, having=[columns.id, columns.outcome]), columns, like)


def with_column(*cells, name="value"):
    """CSV with these cells in one column, beside valid IDs and outcomes and a second feature."""
    rows = (f'p{at},{at % 2},"{cell}",1' for at, cell in enumerate(cells))
    return "\n".join([f"id,outcome,{name},other", *rows, ""])


def listed(column):
    return column.astype(object).where(column.notna(), None).tolist()


def values_of(*cells, **choices):
    return listed(read(with_column(*cells), **choices).values["value"])
