"""The memory that the search kernel works in.

`bits[word, item]` says which of 64 rows fit an item. Cases (rows with the outcome) fill the first
words, and the other rows start on a fresh word. Items go rarest first, in blocks of eight, and
one vector holds a word of a whole block:

                 block 0          block 1
    word 0   [0 1 2 3 4 5 6 7][8 9 ...        ]   cases
    word 1   [               ][               ]   cases, then zeros
    word 2   [               ][               ]   others

The search walks a tree of prefixes, and keeps one such table per depth: only the rows that fit
the prefix, packed tight, and only in the blocks that hold a candidate to extend it. Items keep
their columns at every depth. A set of items within a block is a byte, with a bit per lane.

A tile is a leading item and a block of partners: eight rules, each the prefix, the leader and one
partner. Its tally has their cases in the high halves of a vector and their others in the low.
"""

from typing import Any, NamedTuple

import numpy as np

from asthma_portal.arrays import IntArray
from rules.mining.kernel.lanes import LANES

TILES_PER_BATCH = 512
WORDS_PER_COPY = 16
SHIFTS = 6

LEVEL = np.dtype(
    [
        ("item", np.int64),  # The last item of the prefix.
        ("blocks", np.int64),  # How many blocks hold candidates.
        ("leaders", np.int64),  # How many candidates there are,
        ("visited", np.int64),  # and how many of them the walk has gone down.
        ("case_words", np.int64),
        ("filled", np.int64),  # Bits written so far, per item.
        ("ready", np.int64),  # Words that will not change any more.
        ("read", np.int64),  # Words taken from the level above.
        ("complete", np.int64),  # Whether every row is here.
    ]
)
BLOCK = np.dtype([("start", np.uint32), ("lanes", np.uint32)])
TILE = np.dtype([("leader", np.uint32), ("start", np.uint32), ("lanes", np.int64)])


class WalkTask(NamedTuple):
    """What all threads share. They write only `rules` and `found`."""

    bits: IntArray
    case_words: int
    items: IntArray  # The caller's number for each column.
    partners: IntArray  # [item, block]: the later items that may share a rule with it.
    least: int
    for_case: int  # A rule is confident if cases * for_case >= others * for_other.
    for_other: int
    rules: IntArray  # A row per rule: its items, then with_outcome and matched.
    found: IntArray  # One counter. Past `len(rules)`, the search stops.


class Workspace(NamedTuple):
    """One thread's own memory. The first five are indexed by depth."""

    levels: Any
    bits: IntArray  # From depth 1 on.
    blocks: Any
    leaders: IntArray
    partners: IntArray  # [depth, item, block]: the partners frequent with it and the prefix.
    tiles: Any
    tallies: IntArray
    moves: IntArray


def new_workspace(task: WalkTask) -> Workspace:
    words, columns = task.bits.shape
    depths = max(1, task.rules.shape[1] - 3)
    tiles = TILES_PER_BATCH + columns // LANES
    partners = np.empty((depths, *task.partners.shape), np.uint8)
    partners[0] = task.partners
    return Workspace(
        levels=np.zeros(depths, LEVEL),
        bits=aligned(depths - 1, words + 2, columns),
        blocks=np.zeros((depths, columns // LANES + 1), BLOCK),
        leaders=np.zeros((depths, columns), np.uint32),
        partners=partners,
        tiles=np.zeros(tiles, TILE),
        tallies=aligned(tiles, LANES),
        moves=aligned(SHIFTS + 2, WORDS_PER_COPY + LANES),
    )


def aligned(*shape: int) -> IntArray:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = int(np.prod(shape))
    words = np.zeros(size + LANES, np.int64)
    start = -words.ctypes.data // words.itemsize % LANES
    return words[start : start + size].reshape(shape)
