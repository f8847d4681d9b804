"""Rows as CSV or Excel, in which text never becomes a formula."""

import csv
import io
from collections.abc import Iterable, Sequence

Cell = str | int | float | bool | None
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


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
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, header, book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        for number, row in enumerate(rows, start=1):
            sheet.write_row(number, 0, row)
        sheet.autofit(400)
    return file.getvalue()


def _defused(cell: Cell) -> Cell:
    risky = isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS)
    return f"'{cell}" if risky else cell
