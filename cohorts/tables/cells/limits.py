"""How large a table may be. The paper's has 334,564 rows and 145 columns, in about 110 MB."""

from dataclasses import dataclass

from asthma_portal.errors import InputError

MB = 1_000_000


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str
    advice: str

    def __str__(self) -> str:
        return f"{self.most:,} {self.unit}"

    @property
    def refusal(self) -> str:
        return f"This file is past the limit of {self}. {self.advice}"

    def check(self, amount: float) -> None:
        if amount > self.most:
            raise InputError(self.refusal)


FEWER = "Export fewer periods or columns."
FILE_MB = Limit(2_000, "MB", "Compress it with gzip, or save it as Parquet.")
UNPACKED_MB = Limit(2_000, "MB when unpacked", FEWER)
ROWS = Limit(10_000_000, "rows", "Export fewer periods.")
COLUMNS = Limit(2_000, "columns", "Export fewer columns.")
CELLS = Limit(600_000_000, "cells", FEWER)
DICTIONARY_MB = Limit(20, "MB", "A data dictionary has one row for each column.")
WORKBOOK_CELLS = Limit(60_000_000, "cells in an Excel sheet", "Save it as CSV.")
LONGEST_CELL = 100_000
LONG_CELL = f"A cell is longer than {LONGEST_CELL:,} characters. Shorten it, or remove the column."


def check_shape(rows: int, columns: int) -> None:
    COLUMNS.check(columns)
    ROWS.check(rows)
    CELLS.check(rows * columns)
