"""Excel workbooks. The table is the largest visible sheet."""

import io
import re
import zipfile
from dataclasses import replace
from datetime import datetime, time

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from asthma_portal.errors import InputError
from cohorts.tables import limits
from cohorts.tables.delimited import read_rows
from cohorts.tables.problems import listed, quoted
from cohorts.tables.sheet import Sheet

MOST_EXACT = 10**15
"""Excel keeps 15 digits. A longer number is given an exponent, to show that it is rounded."""

COLUMN_LETTERS = re.compile(rb"""\br=["']([A-Z]+)\d""")
ROW_NUMBER = re.compile(rb"""row [^>]*?\br=["'](\d{1,10})["'][^>]*[^/>]>|row r="(\d{1,10})">""")


def read_workbook(data: bytes) -> Sheet:
    if zipfile.is_zipfile(io.BytesIO(data)):
        _check_size(zipfile.ZipFile(io.BytesIO(data)))
    sheets = _visible_sheets(CalamineWorkbook.from_filelike(io.BytesIO(data)))
    if not sheets:
        raise InputError("This workbook is empty.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    table = read_rows(iter([_text(cell) for cell in row] for row in largest.iter_rows()))
    if others := [sheet.name for sheet in sheets if sheet is not largest]:
        notice = f"The largest sheet, {quoted(largest.name)}, was read, and not {listed(others)}."
        return replace(table, notices=(notice,))
    return table


def _visible_sheets(book: CalamineWorkbook) -> list[CalamineSheet]:
    sheets = (
        book.get_sheet_by_name(about.name, load_merged_cells=False)
        for about in book.sheets_metadata
        if about.visible == SheetVisibleEnum.Visible and about.typ == SheetTypeEnum.WorkSheet
    )
    return [sheet for sheet in sheets if sheet.height]


def _check_size(archive: zipfile.ZipFile) -> None:
    """Calamine makes room for every cell up to the farthest, so a stray one can cost gigabytes."""
    if "xl/workbook.xml" not in archive.namelist():
        raise InputError(
            "This is a zip file, but not an Excel (.xlsx) workbook. Unpack it, or save the table "
            "as CSV. An OMOP extract has its own import."
        )
    limits.UNPACKED_MB.check(sum(part.file_size for part in archive.infolist()) / limits.MB)
    sheets = [name for name in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]+", name)]
    limits.WORKBOOK_CELLS.check(sum(_extent(archive.read(name)) for name in sheets))


def _extent(xml: bytes) -> int:
    rows = max((int(found[1] or found[2]) for found in ROW_NUMBER.finditer(xml)), default=0)
    letters = {found[1] for found in COLUMN_LETTERS.finditer(xml)}
    return rows * max(map(_column_number, letters), default=0)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, int | float) and cell % 1 == 0:
        return str(int(cell)) if abs(cell) < MOST_EXACT else f"{cell:.14E}"
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
