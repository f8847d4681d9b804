"""Numbers that Excel shows as IDs, under a format such as `0000000` or `000-00-0000`.

Calamine gives a cell's value but not its format, so that is looked up in the workbook's XML.
"""

import re
from collections import defaultdict
from xml.etree import ElementTree
from zipfile import ZipFile

ID_FORMAT = re.compile(r'("[^"\d]*"|\\\D)*0(0|[- ]|\\[- ]|"-")*0')
CELL = re.compile(rb"<(?:\w+:)?c\s([^>]*)>")
PLACE = re.compile(rb"""\br=["']([A-Z]+)(\d+)""")
STYLE = re.compile(rb"""\bs=["'](\d+)""")


def id_formats(archive: ZipFile, sheet: str) -> dict[int, dict[int, str]]:
    """The format of each such cell, by row and then column, both counted from 1."""
    formats: dict[int, dict[int, str]] = defaultdict(dict)
    if styles := _id_styles(archive):
        for cell in CELL.finditer(archive.read(_part(archive, sheet))):
            style = STYLE.search(cell[1])
            if style and int(style[1]) in styles and (place := PLACE.search(cell[1])):
                formats[int(place[2])][column_number(place[1])] = styles[int(style[1])]
    return formats


def formatted(digits: str, id_format: str) -> str:
    """A number as Excel shows it. Digits past the format's length go at its first zero."""
    start, *between = id_format.split("0")
    digits = digits.zfill(len(between))
    extra = len(digits) - len(between)
    return start + digits[:extra] + "".join(map(str.__add__, digits[extra:], between))


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _id_styles(archive: ZipFile) -> dict[int, str]:
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {
        each.get("numFmtId"): re.sub(r'["\\]', "", code)
        for each in styles.iterfind("{*}numFmts/*")
        if ID_FORMAT.fullmatch(code := each.get("formatCode", "").partition(";")[0])
    }
    used = (each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/*"))
    return {at: codes[number] for at, number in enumerate(used) if number in codes}


def _part(archive: ZipFile, sheet: str) -> str:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(each for each in book.iterfind("{*}sheets/*") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
