"""Which row of a file names the columns, and which rows below it hold data."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from asthma_portal.errors import InputError
from cohorts.tables.cells import limits
from cohorts.tables.cells.blanks import PADDING
from cohorts.tables.cells.names import Names
from cohorts.tables.cells.problems import MOST_SHOWN, Problem, TableError, refuse

Row = Sequence[str]
TOP_ROWS = 100
HEADER_FILL = 0.75
PRINTED = [
    r"\+?[-=][-=+\s]*",  # A rule, as under the header.
    r"\(?(\d[\d,]*|no)\s+row(s|\(s\))?(\s+(affected|selected|in set).*)?\)?",
    r"\(\d+ [^\d()]+\)",  # The same count in the server's own language.
    r"(SQL>|Completion time:|Elapsed:|Changed database context|Warning: Null value).*",
    r"\x1a",  # The end of a file in DOS.
    r"```\w*",  # Around text that was copied from a chat or a wiki.
]
NOT_DATA = re.compile("|".join(PRINTED))
"""Lines that sqlcmd, SQL*Plus, psql and mysql print around the rows of a query."""


@dataclass(frozen=True)
class Header:
    """The column names, and the row that holds them, counted from 1."""

    names: Row
    row: int

    @classmethod
    def among(cls, top: Sequence[Row], having: Sequence[str] = ()) -> "Header":
        """The first row that has these names or, failing that, is nearly as full as the fullest."""
        filled = [0 if NOT_DATA.fullmatch(_line(row)) else len(_filled(row)) for row in top]
        if not (fullest := max(filled, default=0)):
            raise InputError("This file is empty.")
        limits.COLUMNS.check(max(map(len, top)))
        named = (
            at
            for at, count in enumerate(filled)
            if having and 2 * count > fullest and all(map(Names(_filled(top[at])).find, having))
        )
        full = next(at for at, count in enumerate(filled) if count >= HEADER_FILL * fullest)
        at = next(named, full)
        _check_length(top[at], at + 1, names=())
        return cls(top[at], at + 1)

    def is_data(self, row: Row) -> bool:
        """Whether a row is other than a rule, a count of rows, or the header on a new page."""
        line = _line(row)
        again = bool(row) and self.names[0].strip() in row[0] and line == _line(self.names)
        return not (again or NOT_DATA.fullmatch(line))

    def may_not_be_data(self, cell: str) -> bool:
        """Whether a cell could belong to a row that is not data."""
        return cell in _filled(self.names) or bool(NOT_DATA.fullmatch(cell))

    def fit_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows below, cut or padded to this width, where that loses and invents nothing.

        Those that are not data come out empty, so that every row keeps its number.
        """
        width = len(self.names)
        named = max(at for at, name in enumerate(self.names, start=1) if name.strip(PADDING))
        problems: list[Problem] = []
        for number, given in enumerate(rows, start=self.row + 1):
            _check_length(given, number, self.names)
            row = given if self.is_data(given) else []
            if len(row) != width:
                if _line(row[width:] if len(row) >= named else row):
                    problems.append(_uneven(row, number, self.names[:named]))
                row = [*row[:width], *[""] * (width - len(row))]
            if len(problems) > MOST_SHOWN:
                break
            yield row
        refuse(problems)


def _line(row: Row) -> str:
    return " ".join(row).strip(PADDING)


def _filled(row: Row) -> list[str]:
    return [text for cell in row if (text := cell.strip(PADDING))]


def _check_length(row: Row, number: int, names: Row) -> None:
    if len("".join(row)) > limits.LONGEST_CELL:
        for at, cell in enumerate(row):
            if len(cell) > limits.LONGEST_CELL:
                raise TableError(Problem(limits.LONG_CELL, _line(names[at : at + 1]), number))


def _uneven(row: Row, number: int, names: Row) -> Problem:
    sizes = f"The header has {len(names)} cells and this row has {len(row)}"
    if len(row) > len(names):
        text = f"{sizes}. Remove what follows this column, or quote cells that hold a separator."
        return Problem(text, names[-1].strip(PADDING), number)
    return Problem(f"{sizes}. Complete or remove the row.", names[len(row)].strip(PADDING), number)
