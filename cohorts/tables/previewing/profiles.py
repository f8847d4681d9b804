"""What each column of a file looks like, for the preview."""

from dataclasses import dataclass

import numpy as np

from cohorts.features import Kind
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.numbers import read_numbers
from cohorts.tables.reading.kinds import Unfit, guess_kind, why_unfit
from cohorts.tables.reading.outcomes import outcome_values

EXAMPLES = 4
LONGEST_EXAMPLE = 60
MOST_OUTCOME_VALUES = 50


@dataclass(frozen=True)
class Profile:
    """A summary of one column's cells.

    `outcomes` has the rows per value, if the values are few enough for an outcome.

    `notice` says why a column that is mostly numbers is proposed as categories, and `na` has its
    spellings of `NA`.
    """

    name: str
    kind: Kind
    notice: str
    unfit: Unfit | None
    blank: int
    distinct: int
    examples: tuple[str, ...]
    outcomes: dict[str, int]
    na: tuple[str, ...] = ()


def profile(column: Column, patients: int) -> Profile:
    numbers = read_numbers(column)
    guess = guess_kind(numbers)
    kind = guess.kind
    missing = ~numbers.known & ~numbers.stray if kind == Kind.NUMBER else ~column.filled
    first = column.texts.take(np.flatnonzero(~missing)[:EXAMPLES]).to_pylist()
    return Profile(
        name=column.name,
        kind=kind,
        notice=guess.why.text if guess.why else "",
        unfit=why_unfit(numbers, kind, patients),
        blank=column.rows_with(missing),
        distinct=int((~missing).sum()),
        examples=tuple(text[:LONGEST_EXAMPLE] for text in first),
        outcomes=outcome_values(column) if len(column.texts) <= MOST_OUTCOME_VALUES else {},
        na=tuple(sorted(set(column.na()))),
    )
