"""Cut points by Fayyad and Irani's minimum description length principle (IJCAI 1993)."""

import numpy as np
from scipy.special import xlogy

from asthma_portal.arrays import FloatArray, IntArray


def mdlp_splits(with_outcome: IntArray, matched: IntArray) -> list[int]:
    """Where to split a feature's distinct values, given each value's counts in ascending order.

    A split at k falls between values k - 1 and k. Of equally good splits, the lowest is taken.
    """
    splits = []
    pending = [(0, len(matched))]
    while pending:
        start, stop = pending.pop()
        if split := _worthwhile_split(with_outcome[start:stop], matched[start:stop]):
            splits.append(start + split)
            pending += [(start, start + split), (start + split, stop)]
    return sorted(splits)


def _worthwhile_split(with_outcome: IntArray, matched: IntArray) -> int | None:
    if len(matched) < 2:
        return None
    hits, rows = np.cumsum(with_outcome), np.cumsum(matched)
    left_over = _bits(hits[:-1], rows[:-1]) + _bits(hits[-1] - hits[:-1], rows[-1] - rows[:-1])
    best = int(np.argmin(left_over))

    # The whole, the left part and the right part.
    hits = np.array([hits[-1], hits[best], hits[-1] - hits[best]])
    rows = np.array([rows[-1], rows[best], rows[-1] - rows[best]])
    bits = _bits(hits, rows)
    classes = 1 + ((hits > 0) & (hits < rows))
    whole, left, right = classes * bits / rows
    cost = np.log2(rows[0] - 1) + np.log2(3 ** classes[0] - 2) - (whole - left - right)
    return best + 1 if bits[0] - left_over[best] > cost + 1e-9 else None


def _bits(hits: IntArray, rows: IntArray) -> FloatArray:
    """Rows times their outcome's entropy."""
    misses = rows - hits
    return np.asarray(-(xlogy(hits, hits / rows) + xlogy(misses, misses / rows)) / np.log(2))
