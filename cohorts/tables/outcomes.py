"""The outcome column as poor (1), good (0) or not known yet."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from asthma_portal.arrays import IntArray
from cohorts.features import category_key
from cohorts.patient_table import UNKNOWN
from cohorts.tables.column import Column
from cohorts.tables.problems import Problem, TableError, listed, quoted, refuse

YES, NO = "1", "0"
SYNONYMS = {
    **dict.fromkeys(["yes", "y", "true", "t"], YES),
    **dict.fromkeys(["no", "n", "false", "f"], NO),
    **dict.fromkeys(["na", "n/a"], ""),
}


def outcome_key(text: str) -> str:
    """`Yes`, `TRUE`, `1` and `1.0` are one value. An outcome that is not known has the key ""."""
    key = re.sub(r"^(\d+)[.,]0+$", r"\1", category_key(text))
    return SYNONYMS.get(key, key)


def read_outcomes(column: Column, positive: Sequence[str]) -> IntArray:
    keys = np.array([outcome_key(text) for text in column.texts.to_pylist()], dtype=object)
    if not positive:
        _require_yes_or_no(column, keys)
    poor = np.isin(keys, [outcome_key(value) for value in positive] or [YES])
    return np.where(keys == "", UNKNOWN, poor).astype(np.int8)[column.codes]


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


def _require_yes_or_no(column: Column, keys: np.ndarray) -> None:
    other = ~np.isin(keys, [YES, NO, ""])
    values = listed(outcome_values(column))
    text = f"{{}} is neither yes nor no. Say which outcomes are poor, among {values}."
    refuse(column.problems(other, text, "--positive")[:1])
