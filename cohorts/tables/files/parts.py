"""A table saved as a folder of parts, as Spark and Hive write it: `year=2020/part-0.parquet`."""

from dataclasses import replace
from pathlib import PurePath, PurePosixPath
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits
from cohorts.tables.cells.sheet import NoRows, Sheet

NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def is_bookkeeping(path: PurePath) -> bool:
    """Whether a file, such as `_SUCCESS`, `.part-0.crc` or one in `_temporary`, holds no data."""
    return path.name.startswith((".", "_", "~")) or bool(
        {"_temporary", "_delta_log", "__MACOSX"}.intersection(path.parts)
    )


def partition_of(path: PurePath) -> dict[str, str]:
    """The columns that a part's folders give it, which the file itself leaves out."""
    pairs = (folder.split("=", 1) for folder in path.parent.parts if "=" in folder)
    return {_text(name): "" if value == NO_VALUE else _text(value) for name, value in pairs}


def folder_of(path: PurePath) -> PurePath:
    """The table's own folder, above any partitions."""
    return next(folder for folder in path.parents if "=" not in folder.name)


def joined(parts: list[tuple[str, Sheet]]) -> Sheet:
    """One sheet from those of the parts, each given with its path."""
    if not parts:
        raise NoRows
    (first_name, first), *others = parts
    tables = [_with_partition(sheet.cells, PurePosixPath(name)) for name, sheet in parts]
    for (name, _), table in zip(others, tables[1:], strict=True):
        if table.column_names != tables[0].column_names:
            raise InputError(
                f"{first_name} and {name} have different columns. Export each part with a header."
            )
    if any(table.schema != tables[0].schema for table in tables):
        as_text = pa.schema(dict.fromkeys(tables[0].column_names, pa.string()))
        tables = [table.cast(as_text) for table in tables]
    cells = pa.concat_tables(tables)
    limits.check_shape(*cells.shape)
    return replace(first, cells=cells, rows=np.arange(1, len(cells) + 1) if others else first.rows)


def _text(escaped: str) -> str:
    return unquote(escaped).replace("\0", " ")


def _with_partition(cells: pa.Table, path: PurePath) -> pa.Table:
    for name, value in partition_of(path).items():
        if name not in cells.column_names:
            cells = cells.append_column(name, pa.repeat(value, len(cells)))
    return cells
