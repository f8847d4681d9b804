"""The items that are worth searching, as bits. See `workspace` for the layout."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from asthma_portal.arrays import BoolArray, IntArray
from rules.mining.budget import require_room
from rules.mining.kernel.lanes import LANES
from rules.mining.kernel.workspace import aligned
from rules.mining.options import MiningOptions


@dataclass(frozen=True)
class PackedItem:
    number: int
    with_outcome: int
    matched: int
    words: IntArray


def pack_items(
    membership: Iterable[BoolArray], outcome: BoolArray, options: MiningOptions
) -> list[PackedItem]:
    """The frequent items, rarest first: a rule is then counted among its rarest item's rows."""
    cases, others = np.flatnonzero(outcome), _words(~outcome)
    least = options.least(len(cases))
    items = []
    for number, fits in enumerate(membership):
        in_cases = fits.take(cases)
        if (with_outcome := int(np.count_nonzero(in_cases))) >= least:
            words = np.concatenate([_words(in_cases), _words(fits) & others])
            items.append(PackedItem(number, with_outcome, int(np.count_nonzero(fits)), words))
            require_room(options, len(items), len(outcome))
    return sorted(items, key=attrgetter("with_outcome"))


def bits_of(items: list[PackedItem]) -> IntArray:
    """Lay the items' words out by word and item.

    An odd number of blocks keeps a column's words from competing for the same cache lines.
    """
    starts = range(0, len(items), LANES)
    bits = aligned(len(items[0].words), (len(starts) | 1) * LANES)
    for start in starts:
        block = np.array([item.words for item in items[start : start + LANES]])
        bits[:, start : start + len(block)] = block.T
    return bits


def partners_of(groups: IntArray) -> IntArray:
    """For each item, a bit for each later item of another group."""
    places = np.arange(len(groups))
    allowed = ((places > place) & (groups != groups[place]) for place in places)
    return np.array([np.packbits(flags, bitorder="little") for flags in allowed])


def _words(flags: BoolArray) -> IntArray:
    words = np.zeros(-(-len(flags) // 64), np.int64)
    packed = np.packbits(flags)
    words.view(np.uint8)[: len(packed)] = packed
    return words
