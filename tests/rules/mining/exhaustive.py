"""The slow, obvious twin of the miner: try every set of items, compare every pair of rules."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def enumerated(
    membership, groups, outcome, *, max_items, min_commonality, min_count, min_confidence
):
    """Item numbers -> (with outcome, matched)."""
    rows_of = [as_bits(fits) for fits in membership]
    cases = as_bits(outcome)
    least = max(1, min_count, Fraction(str(min_commonality)) * cases.bit_count())
    confidence = Fraction(str(min_confidence))
    rules = {}
    for size in range(1, max_items + 1):
        for items in combinations(range(len(groups)), size):
            rows = -1
            for item in items:
                rows &= rows_of[item]
            with_outcome, matched = (rows & cases).bit_count(), rows.bit_count()
            passes = with_outcome >= least and with_outcome >= confidence * matched
            if passes and len({groups[item] for item in items}) == size:
                rules[items] = (with_outcome, matched)
    return rules


def pruned(rules, tau):
    def is_redundant(items):
        floor = Fraction(*rules[items]) - Fraction(str(tau))
        return any(set(other) < set(items) and Fraction(*rules[other]) >= floor for other in rules)

    return {items: counts for items, counts in rules.items() if not is_redundant(items)}


def as_bits(flags):
    return int.from_bytes(np.packbits(flags).tobytes())


def as_dict(found):
    frame = found.to_frame()
    rules = dict(
        zip(frame["items"], zip(frame.with_outcome, frame.matched, strict=True), strict=True)
    )
    assert len(rules) == len(found)
    return rules
