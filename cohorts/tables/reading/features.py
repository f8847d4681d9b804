"""One column as a feature."""

from dataclasses import dataclass, replace

import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.columns import Columns
from cohorts.features import Feature, Kind, Wording
from cohorts.tables.cells.categories import read_categories
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.numbers import Numbers, read_numbers
from cohorts.tables.cells.problems import Problem, listed, quoted
from cohorts.tables.reading.kinds import Guess, guess_kind, is_yes_or_no_in_words, why_unfit

OLDEST = 125
Values = FloatArray | pd.Categorical


@dataclass(frozen=True, eq=False)
class ReadFeature:
    """A feature with its cells.

    `values` is None for a column that is left out, and `bounds` for one that has none.
    """

    feature: Feature
    values: Values | None
    notice: str = ""
    bounds: pd.Series | None = None


def read_new_feature(
    column: Column, columns: Columns, patients: int, *, narrow: bool
) -> ReadFeature:
    name, numbers = column.name, read_numbers(column)
    guess = _chosen_kind(numbers, columns)
    whole = bool(numbers.known.any()) and numbers.whole and not numbers.bounds
    feature = Feature(
        name,
        guess.kind,
        columns.wording.get(name, Wording()),
        protected=name in columns.protected,
        numbered=guess.kind == Kind.CATEGORY and whole,
    )
    kept = name in columns.keep or name == columns.age
    if not kept and (unfit := why_unfit(numbers, guess.kind, patients)):
        return ReadFeature(feature, None, f"{quoted(name)} was left out, because it {unfit}.")
    if guess.kind == Kind.NUMBER:
        return _as_numbers(numbers.narrowed() if narrow else numbers, feature)
    categories = read_categories(column, numbered=feature.numbered, as_answers=True)
    return ReadFeature(feature, categories, str(guess.why or _blank_na(column, columns) or ""))


def _blank_na(column: Column, columns: Columns) -> Problem | None:
    declared = columns.missing.get(column.name, ())
    if column.name in columns.keep_na or not (texts := set(column.na()).difference(declared)):
        return None
    return Problem(f"{listed(sorted(texts))} counts as missing.", column.name, option="--keep-na")


def read_known_feature(column: Column, feature: Feature) -> ReadFeature:
    if feature.kind == Kind.NUMBER:
        return _as_numbers(read_numbers(column), feature)
    return ReadFeature(feature, read_categories(column, numbered=feature.numbered))


def read_feature_to_score(column: Column, feature: Feature) -> ReadFeature:
    """Reads a feature as its known kind, but leaves yes and no in words for `conformed`."""
    if feature.kind == Kind.NUMBER and not is_yes_or_no_in_words(numbers := read_numbers(column)):
        return _as_numbers(numbers, feature)
    return read_known_feature(column, replace(feature, kind=Kind.CATEGORY))


def _as_numbers(numbers: Numbers, feature: Feature) -> ReadFeature:
    return ReadFeature(feature, numbers.by_row(), bounds=numbers.bounds_by_row())


def age_problems(column: Column) -> list[Problem]:
    numbers = read_numbers(column)
    if column.rows_with(numbers.stray) > column.rows_with(numbers.known):
        text = "{} is not a number of years. Choose another age, or make this one a subgroup."
        return [replace(column.problems(numbers.stray, text, "--age")[0], count=1, others=())]
    impossible = numbers.stray | (numbers.values < 0) | (numbers.values > OLDEST)
    text = "{} is not an age in years. Correct it, or declare it missing."
    return column.problems(impossible, text, "--missing")


def _chosen_kind(numbers: Numbers, columns: Columns) -> Guess:
    name = numbers.column.name
    if name in columns.category:
        return Guess(Kind.CATEGORY)
    return Guess(Kind.NUMBER) if name in columns.number else guess_kind(numbers)
