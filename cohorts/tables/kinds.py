"""Whether a column holds numbers or categories, and whether it should be learned from at all."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from cohorts.features import Kind
from cohorts.tables.column import Column
from cohorts.tables.names import named_like
from cohorts.tables.numbers import Numbers
from cohorts.tables.periods import SPREADSHEET_DAYS, TIME
from cohorts.tables.problems import Problem

CODE_NAME = r"(.* )?(id|code|cd|zip|zipcode|postcode|fips|npi|drg|icd|cpt)"
DATE_NAME = r"(.* )?(date|dt|dob|birthdate)|date( .*)?"
CODE = r"[a-z]{1,3}\d[\w.]*|\d{3,}[a-z]"
ZERO_PADDED = r"0\d+(\.\d+)?"
WITH_UNIT = r"[\d.,]+ ?[a-zµ°][a-z/²\d]{0,7}"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = (
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){{1,2}}"
    rf"|\d\d?[- ]?{_MONTH}[- ]?(\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})({TIME})?"
)
FEW_VALUES = 12
ENOUGH_TO_JUDGE = 20
NEARLY_ALL = 0.9


class Unfit(StrEnum):
    """Why a column is not a feature, in words that follow its name."""

    DATES = "holds dates"
    UNIQUE = "is different for each row or patient"


@dataclass(frozen=True)
class Guess:
    """`why` is the cell that made categories of a column that is mostly numbers."""

    kind: Kind
    why: Problem | None = None


def guess_kind(numbers: Numbers) -> Guess:
    """Words among numbers make categories only if they are codes, or a common answer among few.

    Otherwise the column stays one of numbers, and each stray word is a problem to be named.
    """
    column = numbers.column
    if not numbers.stray.any():
        coded = named_like(column.name, CODE_NAME) or column.matches(ZERO_PADDED).any()
        return Guess(Kind.CATEGORY if coded or not numbers.known.any() else Kind.NUMBER)
    if named_like(column.name, CODE_NAME) or not _mostly_quantities(numbers):
        return Guess(Kind.CATEGORY)
    if column.matches(CODE)[numbers.stray].all() or _common_answer(numbers):
        first = column.problems(numbers.stray, "{} is not a number, so all are read as categories.")
        return Guess(Kind.CATEGORY, first[0])
    return Guess(Kind.NUMBER)


def why_unfit(numbers: Numbers, kind: Kind, patients: int) -> Unfit | None:
    column = numbers.column
    if _holds_dates(numbers):
        return Unfit.DATES
    distinct = int(column.filled.sum())
    if distinct < ENOUGH_TO_JUDGE:
        return None
    filled = column.rows_with(column.filled)
    if kind == Kind.CATEGORY:
        return Unfit.UNIQUE if distinct >= NEARLY_ALL * min(filled, patients) else None
    return Unfit.UNIQUE if distinct == len(column.codes) and numbers.whole else None


def _mostly_quantities(numbers: Numbers) -> bool:
    column, quantities = numbers.column, numbers.known
    if column.filled.sum() > FEW_VALUES:
        quantities = quantities | column.matches(WITH_UNIT)
    return column.rows_with(quantities) >= column.rows_with(numbers.stray & ~quantities)


def _common_answer(numbers: Numbers) -> bool:
    """As in `1`, `2`, `3+`: few values, of which the words take at least five rows and 5%."""
    column = numbers.column
    enough = max(5, 0.05 * column.rows_with(column.filled))
    return column.filled.sum() <= FEW_VALUES and column.rows_with(numbers.stray) >= enough


def _holds_dates(numbers: Numbers) -> bool:
    column: Column = numbers.column
    if numbers.stray.any() and column.matches(DATE).sum() > column.filled.sum() / 2:
        return True
    if not (numbers.known.any() and named_like(column.name, DATE_NAME)):
        return False
    return bool(np.nanmedian(numbers.values) > SPREADSHEET_DAYS.start / 3)
