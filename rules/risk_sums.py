"""The summed risk of the rows that fit each rule, for many rules at once.

Each item is a bitmap over the rows. Rows are laid out by risk, in narrow bands that each start on
a word, so the 64 rows of a word share one risk: a rule's sum is its popcounts times those risks.
"""

from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from rules.mining.kernel.bits import popcount

BANDS = 200
WORDS_PER_BLOCK = 512


class RiskBitmaps:
    """Items as bitmaps over rows that are laid out in bands of risk.

    Within a band, the square roots of the risks differ by less than 1 / BANDS.
    """

    def __init__(self, membership: BoolArray, risk: FloatArray) -> None:
        order = np.argsort(risk)
        _, starts, sizes = np.unique(
            (np.sqrt(risk[order]) * BANDS).astype(int), return_index=True, return_counts=True
        )
        words = -(-sizes // 64)
        places = np.arange(len(risk)) + np.repeat(64 * (np.cumsum(words) - words) - starts, sizes)
        self._risk = np.bincount(places // 64, risk[order]) / np.bincount(places // 64)
        self._bits = _pack(membership, places[np.argsort(order)], len(self._risk))

    def totals(self, members: IntArray) -> tuple[FloatArray, FloatArray]:
        """For each rule, the rows that fit it and the sum of their risks."""
        parts = np.array_split(np.ascontiguousarray(members, np.int32), numba.get_num_threads())
        with ThreadPoolExecutor(len(parts)) as threads:
            found = threads.map(lambda part: _totals(self._bits, self._risk, part), parts)
            rows, risks = np.concatenate(list(found), axis=1)
        return rows, risks


@numba.njit(cache=True, nogil=True)
def _pack(membership: BoolArray, places: IntArray, words: int) -> IntArray:
    bits = np.zeros((len(membership), words), np.int64)
    for item in range(len(membership)):
        for row, place in enumerate(places):
            bits[item, place >> 6] |= np.int64(membership[item, row]) << (place & 63)
    return bits


@numba.njit(cache=True, nogil=True, fastmath=True)
def _totals(bits: IntArray, risk: FloatArray, members: IntArray) -> FloatArray:
    """Count each rule's rows, and sum their risks.

    Block by block, to stay in cache. Neighbors that differ in their last item share the rest.
    """
    totals = np.zeros((2, len(members)))
    for start in range(0, len(risk), WORDS_PER_BLOCK):
        stop = start + WORDS_PER_BLOCK
        risks = risk[start:stop]
        stem, stem_of = np.empty(len(risks), np.int64), -1
        for rule in range(len(members)):
            last = _last_place(members, rule)
            if stem_of < 0 or not _same_stem(members, rule, stem_of, last):
                _intersect(stem, bits, start, members[rule, :last])
                stem_of = rule
            leaf = bits[members[rule, last], start:stop]
            rows, summed = 0, 0.0
            for word in range(len(stem)):
                count = popcount(stem[word] & leaf[word])
                rows += count
                summed += count * risks[word]
            totals[0, rule] += rows
            totals[1, rule] += summed
    return totals


@numba.njit(inline="always")
def _last_place(members: IntArray, rule: int) -> int:
    place = members.shape[1] - 1
    while members[rule, place] < 0:
        place -= 1
    return int(place)


@numba.njit(inline="always")
def _same_stem(members: IntArray, rule: int, other: int, last: int) -> bool:
    same = _last_place(members, other) == last
    for place in range(last):
        same &= members[rule, place] == members[other, place]
    return same


@numba.njit(inline="always")
def _intersect(stem: IntArray, bits: IntArray, start: int, items: IntArray) -> None:
    stem[:] = -1
    for item in items:
        words = bits[item, start : start + len(stem)]
        for word in range(len(stem)):
            stem[word] &= words[word]
