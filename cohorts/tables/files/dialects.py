"""How a text file writes its table: encoding, separator and header. Tables and extracts share it.

A fast reader, Arrow or DuckDB, may take a file that looks regular. Any other, and any that the fast
reader gives up on, is read by `Dialect.body`, which alone decides what is wrong with a file.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise

import charset_normalizer
import pyarrow as pa

from asthma_portal.errors import InputError
from cohorts.columns import DecimalMark
from cohorts.tables.cells import limits
from cohorts.tables.cells.numbers import decimal_mark
from cohorts.tables.cells.problems import Problem, TableError
from cohorts.tables.files.headers import NOT_DATA, TOP_ROWS, Header, Row

SEPARATORS = ",;\t|"
TOP_BYTES = 1_000_000
DECLARED = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*$', re.IGNORECASE)
COLUMN_RULE = re.compile(r"-+( +-+)+\s*")
NOT_A_TABLE = (
    "This file is not a table. Save it as CSV, TSV, Excel (.xlsx), Parquet, Stata, SPSS or SAS."
)


@dataclass(frozen=True)
class Separated:
    """Cells with a separator between them."""

    separator: str
    quoted: bool = True

    def rows(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        number = 0
        try:
            for row in self._reader(map(self._unescaped, lines), strict=strict):
                number += 1
                yield row
        except csv.Error as error:
            text = "A quotation mark is not closed where its cell ends"
            if "limit" in str(error):
                text += f", or a cell is longer than {limits.LONGEST_CELL:,} characters"
            raise TableError(Problem(f"{text}.", row=number + 1)) from error

    def _reader(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def _unescaped(self, line: str) -> str:
        """The line with quotation marks doubled, where R or Spark used a backslash."""
        if '\\"' in line:
            for spelled in (line, line.replace('\\"', '""')):
                with suppress(csv.Error):
                    next(self._reader([spelled]))
                    return spelled
        return line


@dataclass(frozen=True)
class Aligned:
    """Cells padded to the widths that a `rule` of dashes shows, as sqlcmd and SQL*Plus print."""

    rule: str
    separator = " "

    def rows(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        starts = [dashes.start() for dashes in re.finditer("-+", self.rule)]
        spans = [slice(*span) for span in pairwise([*starts, None])]
        for number, printed in enumerate(lines, start=1):
            line = printed.expandtabs().rstrip()
            if strict and line != self.rule and re.fullmatch("--+( +-+)*", line):
                text = "The rows are wrapped over several lines. Export them with longer lines."
                raise TableError(Problem(text, row=number))
            in_line = not any(line[start - 1 : start].strip() for start in starts[1:])
            yield [line[span].strip() for span in spans] if in_line else [line]


@dataclass(frozen=True)
class Dialect:
    """How a file divides its cells, and where its header is.

    `regular` says that the top of the file has nothing that a fast reader would misread.
    """

    cells: Separated | Aligned
    header: Header
    regular: bool

    @classmethod
    def of(cls, top: str, having: Sequence[str] = ()) -> "Dialect":
        """The dialect of a file's start. `having` has names that its header should hold."""
        lines = list(islice(io.StringIO(top, newline=""), 10 * TOP_ROWS))
        if lines and 10 * lines[0].count("\0") > len(lines[0]):
            raise InputError(NOT_A_TABLE)
        cells = _cells(lines)
        rows = _top(cells, lines)
        header = Header.among(rows, having)
        below = [row for row in rows[header.row :] if row]
        if _has_row_names(header, below, lines, cells.separator):
            return cls(cells, Header(["", *header.names], header.row), regular=False)
        regular = (
            cells.separator != " "
            and all(map(header.is_data, below))
            and '"' not in "".join(lines[: header.row - 1])
            and not has_odd_quotes(top.encode(), cells.separator)
        )
        return cls(cells, header, regular)

    def body(self, lines: Iterable[str]) -> Iterator[Row]:
        """The rows below the header, each as wide as it, from all of a file's lines."""
        return self.header.fit_rows(islice(self.cells.rows(lines), self.header.row, None))


def decoded(data: bytes) -> charset_normalizer.CharsetMatch:
    """The bytes as UTF-8 if they are valid as such, and otherwise as UTF-16 or cp1252."""
    encodings = ["utf_8", "utf_16", "cp1252"]
    fits = charset_normalizer.from_bytes(data, cp_isolation=encodings, threshold=10)
    if not fits:
        raise InputError(NOT_A_TABLE)
    return min(fits, key=lambda text: text.encoding != "utf_8")


def has_odd_quotes(data: bytes, separator: str) -> bool:
    return b'"' in data and (f'{separator} "'.encode() in data or b'\\"' in data)


def file_decimal(texts: pa.Array, separator: str) -> DecimalMark | None:
    """A file's decimal mark. With semicolons, only the cells can tell."""
    return decimal_mark(texts) or (None if separator == ";" else ".")


def _cells(lines: list[str]) -> Separated | Aligned:
    if lines and (declared := DECLARED.match(lines[0])):
        return Separated(declared[1])
    usual = max(map(Separated, SEPARATORS), key=lambda cells: _regularity(cells, lines))
    usual_rows, spaced_rows = (_regularity(cells, lines)[0] for cells in (usual, Separated(" ")))
    if rule := next(filter(COLUMN_RULE.fullmatch, lines[1:TOP_ROWS]), None):
        aligned = Aligned(rule.rstrip())
        if _regularity(aligned, lines)[0] >= max(usual_rows, spaced_rows, 1):
            return aligned
    # Spaces are common inside cells too, so they must do twice as well as a usual separator.
    return Separated(" ") if spaced_rows > 2 * usual_rows + 1 else usual


def _top(cells: Separated | Aligned, lines: list[str]) -> list[Row]:
    top: list[Row] = []
    try:
        top.extend(islice(cells.rows(lines, strict=False), TOP_ROWS))
    except TableError:
        if not top:
            raise
    return top


def _regularity(cells: Separated | Aligned, lines: list[str]) -> tuple[int, int]:
    """How many rows share one width above 1, and that width."""
    widths: Counter[int] = Counter()
    with suppress(TableError):
        rows = _top(cells, [line for line in lines if not NOT_DATA.fullmatch(line.strip())])
        widths.update(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _has_row_names(header: Header, below: list[Row], lines: list[str], separator: str) -> bool:
    """Whether each row starts with a name that R gave it, in a column with no heading.

    A comma left unquoted in every row would look the same, were it not for R's quotes or numbers.
    """
    if {len(row) for row in below} != {len(header.names) + 1} or not any(row[-1] for row in below):
        return False
    if all(line.startswith('"') for line in lines[header.row - 1 : header.row + 1]):
        return True
    numbers = {row[0] for row in below if row[0].isdecimal()}
    ids = {row[1] for row in below if re.search(r"\d", row[1])}
    return len(numbers) == len(below) and (separator != "," or len(ids) == len(below))
