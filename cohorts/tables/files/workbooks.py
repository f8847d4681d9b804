"""Excel workbooks. The table is on one of the visible sheets."""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, time
from itertools import islice

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import listed, quoted
from cohorts.tables.cells.sheet import Sheet
from cohorts.tables.files.delimited import read_rows
from cohorts.tables.files.headers import TOP_ROWS, Row
from cohorts.tables.files.id_formats import column_number, formatted, id_formats

MOST_EXACT = 10**15
"""Excel keeps 15 digits. A longer number is given an exponent, to show that it is rounded."""

COLUMN_LETTERS = re.compile(rb"""\br=["']([A-Z]+)\d""")
ROW_NUMBER = re.compile(rb"""row [^>]*?\br=["'](\d{1,10})["'][^>]*[^/>]>|row r="(\d{1,10})">""")


def read_workbook(data: bytes, name: str | None, having: Sequence[str]) -> Sheet:
    """The sheet of this name or, by default, the largest of those that have most of the columns."""
    archive = zipfile.ZipFile(io.BytesIO(data)) if data.startswith(b"PK") else None
    if archive:
        _check_size(archive)
    sheets = _visible_sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)))
    if not sheets:
        raise InputError("This workbook is empty.")
    chosen = _named(sheets, name) if name else max(sheets, key=lambda each: _rank(each, having))
    table = read_rows(_rows(chosen, id_formats(archive, chosen.name) if archive else {}), having)
    notices = table.notices
    if not name and (others := [sheet.name for sheet in sheets if sheet is not chosen]):
        notices += (f"The sheet {quoted(chosen.name)} was read, and not {listed(others)}.",)
    names = tuple(sheet.name for sheet in sheets)
    return replace(table, notices=notices, name=chosen.name, sheet_names=names)


def _named(sheets: list[CalamineSheet], wanted: str) -> CalamineSheet:
    by_name = {sheet.name: sheet for sheet in sheets}
    if name := Names(by_name).find(wanted):
        return by_name[name]
    raise InputError(f"The workbook has no sheet named {quoted(wanted)}. It has {listed(by_name)}.")


def _rank(sheet: CalamineSheet, having: Sequence[str]) -> tuple[int, int]:
    top = (Names(cell.strip() for cell in row) for row in islice(_rows(sheet, {}), TOP_ROWS))
    found = max(sum(bool(names.find(name)) for name in having) for names in top)
    return found, sheet.height * sheet.width


def _rows(sheet: CalamineSheet, formats: dict[int, dict[int, str]]) -> Iterator[Row]:
    """A sheet's rows as text. Calamine starts at row 1, but at the first column in use."""
    _, unused = sheet.start or (0, 0)
    for number, cells in enumerate(sheet.iter_rows(), start=1):
        row = [_text(cell) for cell in cells]
        for column, id_format in formats.get(number, {}).items():
            at = column - 1 - unused
            if 0 <= at < len(row) and not isinstance(cells[at], str) and row[at].isdecimal():
                row[at] = formatted(row[at], id_format)
        yield row


def _visible_sheets(book: CalamineWorkbook) -> list[CalamineSheet]:
    sheets = (
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    )
    return [sheet for sheet in sheets if sheet.height]


def _check_size(archive: zipfile.ZipFile) -> None:
    """Refuses too large a workbook: Calamine makes room for every cell up to the farthest."""
    limits.UNPACKED_MB.check(sum(part.file_size for part in archive.infolist()) / limits.MB)
    sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
    limits.WORKBOOK_CELLS.check(sum(_extent(archive.read(name)) for name in sheets))


def _extent(xml: bytes) -> int:
    rows = max((int(found[1] or found[2]) for found in ROW_NUMBER.finditer(xml)), default=0)
    letters = {found[1] for found in COLUMN_LETTERS.finditer(xml)}
    return rows * max(map(column_number, letters), default=0)


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float) and cell % 1 == 0:
        return str(int(cell)) if abs(cell) < MOST_EXACT else f"{cell:.14E}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
