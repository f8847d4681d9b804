"""Each rule's most confident mined proper subset, by look-up.

Only rules shorter than the table is wide can be proper subsets. They are few, and go in a trie
whose nodes are the slots of one hash table, keyed by parent and item. A rule's subsets are then
the nodes that its items can reach. Sorted neighbors share all but their last items, so the nodes
reached by the shared ones are kept from one rule to the next.
"""

from typing import Any

import numpy as np

from asthma_portal.arrays import IntArray
from rules.mining.kernel.compiling import kernel, step
from rules.mining.threads import run_all

RULES_PER_PART = 100_000
ROOT = -1
NODE = np.dtype([("key", np.int64), ("with_outcome", np.int32), ("matched", np.int32)])
# A node, with the counts of the best rule among it and all that were reached before it.
REACHED = np.dtype([("node", np.int64), ("with_outcome", np.int64), ("matched", np.int64)])


def best_subsets(rules: IntArray) -> IntArray:
    """For the rows of `in_order`: the best subsets' `with_outcome` and `matched`, 0 if none."""
    width = rules.shape[1] - 2
    short = rules[rules[:, width - 1] < 0]
    nodes = _count_nodes(short)
    trie = np.zeros(2 * nodes + 1, NODE)
    _fill(trie, short)
    best = np.empty((2, len(rules)), np.int32)

    def look_up(start: int) -> None:
        part = slice(start, start + RULES_PER_PART)
        reached = np.zeros(min(2**width, nodes + 1), REACHED)
        ends = np.ones(width + 1, np.int64)
        _look_up(trie, rules[part], reached, ends, best[0, part], best[1, part])

    run_all(look_up, range(0, len(rules), RULES_PER_PART))
    return best


@kernel
def _count_nodes(rules: IntArray) -> int:
    nodes = 0
    for row in range(len(rules)):
        nodes += _size(rules, row) - _shared(rules, row)
    return nodes


@kernel
def _fill(trie: Any, rules: IntArray) -> None:
    for row in range(len(rules)):
        node = ROOT
        for place in range(_size(rules, row)):
            key = _key(node, rules[row, place])
            node = _slot(trie, key)
            trie[node].key = key
        trie[node].with_outcome, trie[node].matched = rules[row, -2], rules[row, -1]


@kernel
def _look_up(
    trie: Any,
    rules: IntArray,
    reached: Any,
    ends: IntArray,
    with_outcome: IntArray,
    matched: IntArray,
) -> None:
    """`reached[: ends[k]]` are the nodes that the rule's first k items can reach."""
    reached[0].node = ROOT
    for row in range(len(rules)):
        size = _size(rules, row)
        for place in range(_shared(rules, row), size):
            ends[place + 1] = _extend(trie, reached, ends[place], rules[row, place])
        reached_itself = size < rules.shape[1] - 2  # If so, it did that last.
        best = reached[ends[size] - 1 - reached_itself]
        with_outcome[row], matched[row] = best.with_outcome, best.matched


@step
def _extend(trie: Any, reached: Any, count: int, item: int) -> int:
    """Adds the children by `item` of the first `count` nodes. Returns the new count."""
    with_outcome, matched = reached[count - 1].with_outcome, reached[count - 1].matched
    for parent in reached[:count]:
        slot = _slot(trie, _key(parent.node, item))
        child = trie[slot]
        if child.key:
            if child.with_outcome * max(1, matched) > with_outcome * child.matched:
                with_outcome, matched = child.with_outcome, child.matched
            new = reached[count]
            new.node, new.with_outcome, new.matched = slot, with_outcome, matched
            count += 1
    return count


@step
def _key(parent: int, item: int) -> int:
    """Never 0, which marks a free slot."""
    return parent << 32 | item + 1


@step
def _slot(trie: Any, key: int) -> int:
    """Where the key is, or would go."""
    scrambled = key * 0x61C8864680B583EB >> 32 & 0xFFFFFFFF
    slot = scrambled * len(trie) >> 32
    while trie[slot].key and trie[slot].key != key:
        slot = slot + 1 if slot + 1 < len(trie) else 0
    return slot


@step
def _size(rules: IntArray, row: int) -> int:
    size = rules.shape[1] - 2
    while rules[row, size - 1] < 0:
        size -= 1
    return size


@step
def _shared(rules: IntArray, row: int) -> int:
    """How many leading items a rule has in common with the one before it."""
    shared, most = 0, _size(rules, row) if row else 0
    while shared < most and rules[row, shared] == rules[row - 1, shared]:
        shared += 1
    return shared
