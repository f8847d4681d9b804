"""The two tests in Table 3 of Luo et al. 2020.

Counts have a row per group: those without the outcome, then those with it. A test gives None
where fewer than two groups have rows, or where one of the outcome values has none.
"""

import numpy as np
from scipy.special import chdtrc

from asthma_portal.arrays import IntArray


def chi_square_p(counts: IntArray) -> float | None:
    """Pearson's test, with Yates' continuity correction where there are two groups."""
    if not _testable(counts):
        return None
    counts = counts[counts.sum(axis=1) > 0]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    gaps = np.abs(counts - expected)
    if len(counts) == 2:
        gaps = np.maximum(gaps - 0.5, 0)
    return float(chdtrc(len(counts) - 1, (gaps**2 / expected).sum()))


def trend_p(counts: IntArray) -> float | None:
    """The two-sided Cochran-Armitage test, for groups in order and evenly spaced."""
    if not _testable(counts):
        return None
    sizes, events = counts.sum(axis=1), counts[:, 1]
    rate = events.sum() / sizes.sum()
    places = np.arange(len(counts))
    scores = places - np.average(places, weights=sizes)
    return float(chdtrc(1, (scores @ events) ** 2 / (rate * (1 - rate) * (scores**2 @ sizes))))


def _testable(counts: IntArray) -> bool:
    return bool(np.count_nonzero(counts.sum(axis=1)) >= 2 and counts.sum(axis=0).all())
