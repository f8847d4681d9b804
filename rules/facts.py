"""Which features state one fact, as rescue orders, rescue units and recent rescue orders do."""

import re

import numpy as np
import pandas as pd

ALIKE = 0.7
ALIKE_IF_NAMED_ALIKE = 0.3
LEAST_ROWS = 30
MEASURE_WORDS = frozenset(
    {"n", "num", "number", "of", "count", "total", "order", "unit", "fill", "dose", "in"}
    | {"since", "recent", "last", "past", "prior", "d", "day", "week", "month", "year"}
)


def same_fact(values: pd.DataFrame) -> pd.DataFrame:
    """Features by features: whether two say the same of a patient, as each does with itself.

    Two do if their ranks correlate strongly, or moderately where their names have one subject.
    """
    ordered = {name: _in_order(values[name]) for name in values.columns}
    alike = pd.DataFrame(ordered).rank().corr(min_periods=LEAST_ROWS).abs()
    subjects = list(map(_subject, ordered))
    within = np.array(
        [[bool(one) and one <= other for other in subjects] for one in subjects], bool
    )
    least = np.where(within | within.T, ALIKE_IF_NAMED_ALIKE, ALIKE).reshape(alike.shape)
    return (alike >= least) | np.eye(len(alike), dtype=bool)


def _in_order(column: pd.Series) -> pd.Series:
    """A column as numbers. More than two categories have no order, and come out blank."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    return column.cat.codes.where(column.notna() & (column.nunique() == 2))


def _subject(name: str) -> frozenset[str]:
    """The words of a name that say what is measured, rather than how or when."""
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\d_A-Z]*", name))
    return frozenset(word.removesuffix("s") for word in words) - MEASURE_WORDS
