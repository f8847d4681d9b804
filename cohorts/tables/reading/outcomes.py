"""The outcome column as poor (1), good (0) or not known yet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from asthma_portal.arrays import IntArray
from cohorts.patient_table import UNKNOWN
from cohorts.tables.cells.answers import NO, YES, answer_key
from cohorts.tables.cells.column import Column
from cohorts.tables.cells.problems import Problem, TableError, listed, quoted, refuse

COMMON = 0.05
NEITHER = "{} is neither yes nor no. Correct it, declare it missing, or say that it is poor."
MISTYPED = "{} looks like a mistyped poor outcome. Correct it, or say that it is poor."


def outcome_key(text: str) -> str:
    """A key that every spelling of one outcome shares; "" if it is not known."""
    key = answer_key(text)
    return "" if key in ("na", "n/a") else key


def read_outcomes(column: Column, positive: Sequence[str]) -> IntArray:
    keys = np.array([outcome_key(text) for text in column.texts.to_pylist()], dtype=object)
    poor = [outcome_key(value) for value in positive] or [YES]
    refuse(_strays(column, keys, poor, chosen=bool(positive)))
    return np.where(keys == "", UNKNOWN, np.isin(keys, poor)).astype(np.int8)[column.codes]


def mostly_yes_or_no(values: Mapping[str, int]) -> bool:
    """Whether an outcome with these rows per value has two classes. A common 2 is a third."""
    rows = Counter({outcome_key(text): count for text, count in values.items()})
    return rows[YES] + rows[NO] > rows.total() / 2 and rows["2"] < max(2, COMMON * rows.total())


def outcome_values(column: Column) -> dict[str, int]:
    """The rows with each known outcome, under one of its spellings, commonest first."""
    rows: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    for text, count in zip(column.texts.to_pylist(), column.counts.tolist(), strict=True):
        if count and (key := outcome_key(text)):
            rows[spelling.setdefault(key, text)] += count
    return dict(rows.most_common())


def check_learnable(column: Column, positive: Sequence[str]) -> list[str]:
    """Refuses known outcomes that are all alike. Returns a notice if good values were pooled."""
    values = {outcome_key(text): text for text in outcome_values(column)}
    if not values:
        return []
    if len(values) == 1:
        text = f"Every known outcome is {listed(values.values())}. Both poor and good are needed."
        raise TableError(Problem(text, column.name))
    for value in positive:
        if outcome_key(value) not in values:
            text = f"No outcome is {quoted(value)}. The values are {listed(values.values())}."
            raise TableError(Problem(text, column.name, option="--positive"))
    poor = {outcome_key(value) for value in positive} or {YES}
    good = [text for key, text in values.items() if key not in poor]
    if not good:
        text = "Every value is chosen as poor. Leave at least one as good."
        raise TableError(Problem(text, column.name, option="--positive"))
    return [f"These outcomes count as good: {listed(good)}."] if len(good) > 1 else []


def _strays(column: Column, keys: np.ndarray, poor: list[str], *, chosen: bool) -> list[Problem]:
    """Values that would count as good only because nobody called them poor."""
    values = outcome_values(column)
    other = ~np.isin(keys, [YES, NO, "", *poor])
    if mostly_yes_or_no(values) and {YES, NO}.intersection(poor):
        return column.problems(other, NEITHER, "--missing and --positive")
    if not chosen:
        text = f"{{}} is neither yes nor no. Say which outcomes are poor, among {listed(values)}."
        return column.problems(other, text, "--positive")[:1]
    few = COMMON * column.rows_with(np.isin(keys, poor))
    rare = [outcome_key(text) for text, rows in values.items() if rows <= few]
    words = [key for key in poor if not any(map(str.isdigit, key))]
    mistyped = [key for key in rare if get_close_matches(key, words, cutoff=0.85)]
    return column.problems(other & np.isin(keys, mistyped), MISTYPED, "--positive")
