"""The two ways in: a frame of categories, or items that the caller has already made."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.errors import InputError
from rules.mining.mined_rules import MinedRules
from rules.mining.options import MiningOptions
from rules.mining.ratios import MAX_ROWS


def mine(frame: pd.DataFrame, outcome: BoolArray, **options: Any) -> MinedRules:
    """Every rule over `(column, category)` items that meets the options. A blank fits no item."""
    from rules.mining.search import search

    asked, outcome = MiningOptions(**options), _checked(outcome, len(frame))
    if frame.columns.has_duplicates:
        raise InputError(f"Two columns are named {frame.columns[frame.columns.duplicated()][0]!r}.")
    cases = np.flatnonzero(outcome)
    columns = [pd.Categorical(column) for _, column in frame.items()]
    items = [
        (group, code)
        for group, column in enumerate(columns)
        for code in _common(column.codes[cases], asked.least(len(cases)))
    ]
    membership = (columns[group].codes == code for group, code in items)
    groups = np.array([group for group, _ in items], np.int64)
    labels = [(frame.columns[group], columns[group].categories[code]) for group, code in items]
    return replace(MinedRules.of(search(membership, groups, outcome, asked)), labels=labels)


def mine_items(
    membership: BoolArray, groups: IntArray, outcome: BoolArray, **options: Any
) -> MinedRules:
    """Every set of items, at most one from each group, that meets the `MiningOptions`.

    `membership[item, row]` says whether the row fits the item. Items may overlap freely.
    """
    from rules.mining.search import search

    membership, groups = np.asarray(membership), np.asarray(groups)
    if membership.dtype != bool or membership.ndim != 2 or groups.shape != membership.shape[:1]:
        raise InputError("membership must be booleans by item and row, with a group for each item.")
    asked, outcome = MiningOptions(**options), _checked(outcome, membership.shape[1])
    return MinedRules.of(search(membership, groups, outcome, asked))


def _common(codes: IntArray, least: int) -> list[int]:
    return np.flatnonzero(np.bincount(codes[codes >= 0]) >= least).tolist()


def _checked(outcome: BoolArray, rows: int) -> BoolArray:
    outcome = np.asarray(outcome)
    if rows > MAX_ROWS:
        raise InputError(f"The miner takes up to {MAX_ROWS:,} rows, not {rows:,}. Use a sample.")
    if outcome.shape != (rows,):
        raise InputError(f"outcome must have one value for each of the {rows:,} rows.")
    if pd.isna(outcome).any() or not ((outcome == 0) | (outcome == 1)).all():
        raise InputError("outcome must be true or false in every row.")
    return outcome.astype(bool)
