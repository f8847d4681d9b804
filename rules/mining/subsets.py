"""Each rule's most confident mined proper subset, by look-up."""

import numpy as np
from numba import njit


def in_order(members, with_outcome, matched):
    members = np.sort(members.view(np.uint32), axis=1).view(np.int32)
    order = np.lexsort(members.T[::-1])
    return members[order], with_outcome[order], matched[order]


def best_subsets(members, with_outcome, matched):
    best = np.zeros((2, len(members)), np.int32)
    _best(members, with_outcome, matched, best)
    return best[0], best[1]


@njit(cache=True, nogil=True)
def _first(members, depth, low, high, item):
    while low < high:
        middle = (low + high) // 2
        if members[middle, depth] < item:
            low = middle + 1
        else:
            high = middle
    return low


@njit(cache=True, nogil=True)
def _best(members, with_outcome, matched, best):
    width = members.shape[1]
    stack = np.zeros((width + 1, 3), np.int64)
    for rule in range(len(members)):
        depth = 0
        stack[0, 0], stack[0, 1], stack[0, 2] = 0, len(members), 0
        while depth >= 0:
            low, high, place = stack[depth, 0], stack[depth, 1], stack[depth, 2]
            if place == width or members[rule, place] < 0:
                depth -= 1
                continue
            stack[depth, 2] += 1
            low = _first(members, depth, low, high, members[rule, place])
            high = _first(members, depth, low, high, members[rule, place] + 1)
            if low == high:
                continue
            depth += 1
            stack[depth, 0], stack[depth, 1], stack[depth, 2] = low, high, place + 1
            if low != rule and (depth == width or members[low, depth] < 0):
                if with_outcome[low] * best[1, rule] >= best[0, rule] * matched[low]:
                    best[0, rule], best[1, rule] = with_outcome[low], matched[low]
