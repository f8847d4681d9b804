"""The two ways in: a frame of categories, or items that the caller has already made."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, IntArray
from asthma_portal.progress import Progress, silent
from rules.mining.budget import MEMORY_BUDGET, rule_limit, too_many_rules
from rules.mining.mined_rules import MinedRules
from rules.mining.ratios import ratio


def mine(frame: pd.DataFrame, outcome: BoolArray, **options: Any) -> MinedRules:
    """Rules whose items are `(column, category)`. Takes the options of `mine_items`."""
    columns = [pd.Categorical(column) for _, column in frame.items()]
    sizes = [len(column.categories) for column in columns]
    groups = np.repeat(np.arange(len(columns)), sizes)
    fits = [column.codes == code for column, size in zip(columns, sizes) for code in range(size)]
    membership = np.array(fits, dtype=bool).reshape(len(groups), len(frame))
    labels = [(name, value) for name, column in zip(frame, columns) for value in column.categories]
    return replace(mine_items(membership, groups, outcome, **options), labels=labels)


def mine_items(
    membership: BoolArray,
    groups: IntArray,
    outcome: BoolArray,
    *,
    max_items: int = 5,
    min_commonality: float = 0.002,
    min_count: int = 1,
    min_confidence: float = 0.5,
    max_rules: int | None = None,
    memory_budget: int = MEMORY_BUDGET,
    shard: tuple[int, int] = (0, 1),
    progress: Progress = silent,
) -> MinedRules:
    """Every set of items, at most one from each group, that meets the thresholds."""
    from rules.mining.search import search

    outcome = np.asarray(outcome, dtype=bool)
    common = math.ceil(ratio("min_commonality", min_commonality) * int(outcome.sum()))
    confidence = ratio("min_confidence", min_confidence)
    limit = rule_limit(max_items, max_rules, memory_budget)
    groups = np.asarray(groups, dtype=np.int64)
    least = max(1, min_count, common)
    rows = search(membership, groups, outcome, max_items, least, confidence, limit, shard, progress)
    if rows is None:
        raise too_many_rules(limit, max_rules, memory_budget)
    return MinedRules.of(rows[:, :-2], rows[:, -2], rows[:, -1])
