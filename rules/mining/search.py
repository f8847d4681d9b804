"""Depth-first search over bitmaps of rows."""

import os
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
from numba import njit

from rules.mining.bits import fetch_add, popcount


def _pack(membership):
    padded = np.pad(membership, ((0, 0), (0, -membership.shape[1] % 64)))
    return np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.int64)


def search(membership, groups, outcome, max_items, least, confidence, limit, shard, progress):
    hits = membership[:, outcome].sum(axis=1)
    items = np.flatnonzero(hits >= least)
    items = items[np.argsort(hits[items], kind="stable")]
    score = np.zeros(len(outcome), np.float32)
    for item in items:
        score += membership[item] * np.float32(
            np.log(hits[item] / membership[item].sum() / outcome.mean())
        )
    others = np.flatnonzero(~outcome)
    others = others[np.argsort(-score[others])]
    cases, others = (
        _pack(membership[items][:, outcome]),
        _pack(membership[items].take(others, axis=1)),
    )
    out, found = np.empty((limit, max_items + 2), np.int32), np.zeros(1, np.int64)
    job = (
        cases,
        others,
        items,
        groups[items],
        least,
        confidence.numerator,
        confidence.denominator,
        out,
        found,
    )
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        tasks = [
            pool.submit(_search, first, *job) for first in range(len(items))[shard[0] :: shard[1]]
        ]
        try:
            while pending := wait(tasks, timeout=0.2).not_done:
                progress("Mining rules", 1 - len(pending) / len(tasks))
        except BaseException:
            found[0] = limit + 1
            raise
    for task in tasks:
        task.result()
    return None if found[0] > limit else out[: found[0]]


@njit(cache=True, nogil=True)
def _search(first, cases, others, items, groups, least, num, den, out, found):
    longest = out.shape[1] - 2
    path = np.zeros(longest, np.int64)
    case_masks = np.full((longest + 1, cases.shape[1]), -1)
    other_masks = np.full((longest + 1, others.shape[1]), -1)
    path[0] = first - 1
    depth = 0
    while depth >= 0 and found[0] <= len(out):
        path[depth] += 1
        item = path[depth]
        if item == (len(cases) if depth else first + 1):
            depth -= 1
            continue
        clash = False
        for place in range(depth):
            clash |= groups[path[place]] == groups[item]
        if clash:
            continue
        hits = misses = 0
        for word in range(cases.shape[1]):
            hits += popcount(case_masks[depth, word] & cases[item, word])
        if hits < least:
            continue
        for start in range(0, others.shape[1], 128):
            mask, column = (
                other_masks[depth, start : start + 128],
                others[item, start : start + 128],
            )
            for word in range(len(mask)):
                misses += popcount(mask[word] & column[word])
            if hits * den < (hits + misses) * num:
                break
        if hits * den >= (hits + misses) * num:
            slot = fetch_add(found, 1)
            if slot < len(out):
                for place in range(longest):
                    out[slot, place] = items[path[place]] if place <= depth else -1
                out[slot, longest], out[slot, longest + 1] = hits, hits + misses
        if depth + 1 < longest:
            for word in range(cases.shape[1]):
                case_masks[depth + 1, word] = case_masks[depth, word] & cases[item, word]
            for word in range(others.shape[1]):
                other_masks[depth + 1, word] = other_masks[depth, word] & others[item, word]
            depth += 1
            path[depth] = item
