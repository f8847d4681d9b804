"""Putting rules in dictionary order, by a radix sort."""

import numpy as np

from asthma_portal.arrays import IntArray
from rules.mining.kernel.compiling import kernel, step


def in_order(rules: IntArray) -> IntArray:
    """Sorts each row's items, then the rows. A row is items, -1 as padding, and two counts.

    Overwrites `rules`.
    """
    spare = np.empty_like(rules)
    starts = np.empty(_sort_within_rows(rules) + 2, np.int64)
    for place in reversed(range(rules.shape[1] - 2)):
        _sort_by(rules, place, starts, spare)
        rules, spare = spare, rules
    return rules


@kernel
def _sort_within_rows(rules: IntArray) -> int:
    """Returns the highest item. The padding is already last."""
    highest = 0
    for row in range(len(rules)):
        rule, size = rules[row], 0
        while size < len(rule) - 2 and rule[size] >= 0:
            highest = max(highest, rule[size])
            _insert(rule, size)
            size += 1
    return highest


@step
def _insert(rule: IntArray, size: int) -> None:
    item = rule[size]
    for place in range(size):
        rule[place], item = min(rule[place], item), max(rule[place], item)
    rule[size] = item


@kernel
def _sort_by(rules: IntArray, place: int, starts: IntArray, ordered: IntArray) -> None:
    """A stable counting sort on one column. Padding, as index -1 + 1, comes first."""
    for item in range(len(starts)):
        starts[item] = 0
    for row in range(len(rules)):
        starts[rules[row, place] + 1] += 1
    total = 0
    for item in range(len(starts)):
        starts[item], total = total, total + starts[item]
    for row in range(len(rules)):
        slot = starts[rules[row, place] + 1]
        starts[rules[row, place] + 1] = slot + 1
        for column in range(rules.shape[1]):
            ordered[slot, column] = rules[row, column]
