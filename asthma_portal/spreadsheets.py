"""Rows as CSV or Excel, in which text never becomes a formula."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from asthma_portal.errors import InputError
from asthma_portal.process.scratch import scratch_folder

OUT_OF_BOUNDS = -1
ROWS_FITTED = 300
Cell = str | int | float | bool | None
FORMULA_START = re.compile(r"^ *[-=+@\t\r\n]")
SIGNED_DIGITS = r"^[-+][\d ().-]*$"


def to_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text that starts like a formula gains a leading '."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_defused, header))
    writer.writerows(map(_defused, row) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def to_excel(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with (
        scratch_folder() as folder,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows, start=1):
            if number <= ROWS_FITTED:
                sheet.autofit(400)  # Only the row before is still in memory.
            if sheet.write_row(number, 0, row) == OUT_OF_BOUNDS:
                raise InputError("An Excel sheet cannot hold this many rows or columns. Use CSV.")
        sheet.autofit(400)
    return file.getvalue()


class FileFormat(NamedTuple):
    write: Callable[[Sequence[str], Iterable[Sequence[Cell]]], bytes]
    content_type: str


EXCEL = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
FORMATS = {
    "csv": FileFormat(to_csv, "text/csv; charset=utf-8"),
    "xlsx": FileFormat(to_excel, EXCEL),
}


def defused_column(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Defuse a column of a file that the portal will read back.

    A negative ID or a phone number must come back as it was, and can do no harm, so it is spared.
    """
    if cells.type not in (pa.string(), pa.large_string()):
        return cells
    if not pc.any(pc.match_substring_regex(cells, FORMULA_START.pattern)).as_py():
        return cells
    defused = pc.replace_substring_regex(cells, FORMULA_START.pattern, r"'\0")
    return pc.if_else(pc.match_substring_regex(cells, SIGNED_DIGITS), cells, defused)


def _defused(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and FORMULA_START.match(cell) else cell
