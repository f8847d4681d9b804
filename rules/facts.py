"""Which features state one fact, as rescue orders, rescue units and recent rescue orders do."""

import re

import pandas as pd

ALIKE = 0.7
ALIKE_IF_NAMED_ALIKE = 0.3
LEAST_ROWS = 30
MEASURE_WORDS = frozenset(
    {"n", "num", "number", "of", "count", "total", "order", "unit", "fill", "dose", "in"}
    | {"since", "recent", "last", "past", "prior", "d", "day", "week", "month", "year"}
)

SameFacts = dict[str, frozenset[str]]


def same_facts(values: pd.DataFrame) -> SameFacts:
    """For each feature, those that say the same of a patient, itself included.

    Two do if their ranks correlate strongly, or moderately where their names have one subject.
    """
    ordered = {name: _in_order(values[name]) for name in values.columns}
    alike = pd.DataFrame(ordered).rank().corr(min_periods=LEAST_ROWS).abs()
    subjects = {name: _subject(name) for name in ordered}

    def is_same(one: str, other: str, correlation: float) -> bool:
        fewer, more = sorted((subjects[one], subjects[other]), key=len)
        return correlation >= (ALIKE_IF_NAMED_ALIKE if fewer and fewer <= more else ALIKE)

    return {
        one: frozenset([one, *(other for other, each in own.items() if is_same(one, other, each))])
        for one, own in zip(ordered, alike.to_dict().values(), strict=True)
    }


def _in_order(column: pd.Series) -> pd.Series:
    """A column as numbers. More than two categories have no order, and come out blank."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return column.cat.codes.where(column.notna() & (column.nunique() == 2))


def _subject(name: str) -> frozenset[str]:
    """The words of a name that say what is measured, rather than how or when."""
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name))
    return frozenset(word.removesuffix("s") for word in words) - MEASURE_WORDS
