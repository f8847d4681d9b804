"""Whether a column holds numbers or categories, and whether it should be learned from at all."""

import re
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from cohorts.features import Kind
from cohorts.tables.cells.answers import is_yes_or_no
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.dates import SPREADSHEET_DAYS, TIME
from cohorts.tables.cells.names import named_like
from cohorts.tables.cells.numbers import Numbers
from cohorts.tables.cells.problems import Problem

CODE_NAME = r"(.* )?(id|code|cd|zip|zipcode|postcode|fips|npi|drg|icd|cpt)"
# These name codes only where the cells look like codes: `asthma_dx` may as well be 0 or 1.
CLINICAL_NAME = (
    r"(.* )?(\w*(dx|diag|diagnosis|proc|procedure|icd|drg|cpt|code)s?|px|hcpcs|ndc|snomed|rxcui"
    r"|rxnorm|cause of death)( (cm|pcs|ct|prim(ary)?|princ?(ipal)?|secondary|main|admit\w*|\w))*"
    r"( (at|on) (admission|discharge))?"
)
NUMBERED_PROCEDURE = r"(?i)(.*_)?pr_?\d+"  # `PR1` in claims. A bare `pr` is an ECG's interval.
QUANTITY_NAME = (
    r"(.* )?(n|num|number|count|total|distinct|since|from|to|per|age|cost|(day|month|year)s?"
    r"|at(?! admission| discharge))( .*)?|.*\bprocedures"
)
CODE_NUMBER = r"\d{3,}(\.\d+)?|\d\d\.\d\d?"
ICD9 = r"\d{3}(\.\d\d?)?"
MISTYPED_NUMBER = r"[\d.,]*[lio][\dlio.,]*"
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
    """A column's kind. `why` is the cell that made categories of what is mostly numbers."""

    kind: Kind
    why: Problem | None = None


def guess_kind(numbers: Numbers) -> Guess:
    """Whether a column holds numbers or categories.

    Words among numbers make categories only if they are codes, or a common answer among few.
    Otherwise the column stays one of numbers, and each stray word is a problem to be named.
    """
    column = numbers.column
    plain = numbers.known & ~numbers.bounded
    if plain.sum() < (2 if numbers.bounds else 1) or _named_as_codes(numbers):
        return Guess(Kind.CATEGORY)
    if not numbers.stray.any():
        return Guess(Kind.CATEGORY if _written_as_codes(column) else Kind.NUMBER)
    if not _mostly_quantities(numbers) or is_yes_or_no_in_words(numbers):
        return Guess(Kind.CATEGORY)
    if _lettered_codes(numbers) or _common_answer(numbers):
        first = column.problems(numbers.stray, "{} is not a number, so all are read as categories.")
        return Guess(Kind.CATEGORY, first[0])
    return Guess(Kind.NUMBER)


def is_yes_or_no_in_words(numbers: Numbers) -> bool:
    """Whether the cells are all yes or no, and some of them words."""
    return bool(numbers.stray.any()) and is_yes_or_no(numbers.column.texts.to_pylist())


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


def _named_as_codes(numbers: Numbers) -> bool:
    name = numbers.column.name
    clinical = named_like(name, CLINICAL_NAME) and not named_like(name, QUANTITY_NAME)
    clinical |= bool(re.fullmatch(NUMBERED_PROCEDURE, name))
    return named_like(name, CODE_NAME) or (clinical and _long_as_codes(numbers))


def _long_as_codes(numbers: Numbers) -> bool:
    column = numbers.column
    return column.rows_with(column.matches(CODE_NUMBER)) > column.rows_with(numbers.known) / 2


def _written_as_codes(column: Column) -> bool:
    """Whether there are zeros that no number keeps: `02139`, or `493.90` often beside `486`."""
    if column.matches(ZERO_PADDED).any():
        return True
    if column.rows_with(column.filled) < 5 * column.filled.sum():
        return False
    in_both_ways = column.matches(r"\d+\.\d0").any() and column.matches(r"\d+").any()
    return bool(in_both_ways and column.matches(ICD9)[column.filled].all())


def _lettered_codes(numbers: Numbers) -> bool:
    """Whether the words are codes, as `V57` beside `428` is and `l2` among counts is not."""
    column = numbers.column
    if not column.matches(CODE)[numbers.stray].all():
        return False
    lettered = column.rows_with(numbers.stray & ~column.matches(MISTYPED_NUMBER))
    common = lettered >= max(5, column.rows_with(column.filled) / 4)
    return common or (lettered > 0 and _long_as_codes(numbers))


def _mostly_quantities(numbers: Numbers) -> bool:
    column, quantities = numbers.column, numbers.known
    if column.filled.sum() > FEW_VALUES:
        quantities = quantities | column.matches(WITH_UNIT)
    return column.rows_with(quantities) >= column.rows_with(numbers.stray & ~quantities)


def _common_answer(numbers: Numbers) -> bool:
    """Whether there are few values, and one is a word in five rows and 5%: `1`, `2`, `many`."""
    column = numbers.column
    enough = max(5, 0.05 * column.rows_with(column.filled))
    words = numbers.stray & ~column.matches(MISTYPED_NUMBER)
    return bool(column.filled.sum() <= FEW_VALUES and column.counts[words].max(initial=0) >= enough)


def _holds_dates(numbers: Numbers) -> bool:
    column = numbers.column
    if numbers.stray.any() and column.matches(DATE).sum() > column.filled.sum() / 2:
        return True
    if not (numbers.known.any() and named_like(column.name, DATE_NAME)):
        return False
    return bool(np.nanmedian(numbers.values) > SPREADSHEET_DAYS.start / 3)
