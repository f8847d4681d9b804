"""One column as a feature."""

from dataclasses import dataclass

import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.columns import Columns
from cohorts.features import Feature, Kind, Wording
from cohorts.tables.categories import read_categories
from cohorts.tables.column import Column
from cohorts.tables.kinds import Guess, guess_kind, why_unfit
from cohorts.tables.numbers import Numbers, read_numbers
from cohorts.tables.problems import quoted

Values = FloatArray | pd.Categorical


@dataclass(frozen=True, eq=False)
class Reading:
    """`values` is None for a column that is left out."""

    feature: Feature
    values: Values | None
    notice: str = ""


def read_new_feature(column: Column, columns: Columns, patients: int) -> Reading:
    name, numbers = column.name, read_numbers(column)
    guess = chosen_kind(numbers, columns)
    feature = Feature(
        name,
        guess.kind,
        columns.wording.get(name, Wording()),
        protected=name in columns.protected,
        numbered=guess.kind == Kind.CATEGORY and bool(numbers.known.any()) and numbers.whole,
    )
    kept = name in columns.keep or name == columns.age
    if not kept and (unfit := why_unfit(numbers, guess.kind, patients)):
        return Reading(feature, None, f"{quoted(name)} was left out, because it {unfit}.")
    if guess.kind == Kind.NUMBER:
        return Reading(feature, numbers.by_row())
    notice = str(guess.why) if guess.why else ""
    return Reading(feature, read_categories(column, numbered=feature.numbered), notice)


def read_known_feature(column: Column, feature: Feature) -> Reading:
    if feature.kind == Kind.NUMBER:
        return Reading(feature, read_numbers(column).by_row())
    return Reading(feature, read_categories(column, numbered=feature.numbered))


def chosen_kind(numbers: Numbers, columns: Columns) -> Guess:
    name = numbers.column.name
    if name in columns.category:
        return Guess(Kind.CATEGORY)
    return Guess(Kind.NUMBER) if name in columns.number else guess_kind(numbers)
