"""One search: a walk from each first item, spread over threads."""

import threading
from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from asthma_portal.arrays import BoolArray, IntArray
from rules.mining.budget import rule_limit, too_many_rules
from rules.mining.kernel.walk import walk
from rules.mining.kernel.workspace import WalkTask, new_workspace
from rules.mining.options import MiningOptions
from rules.mining.packing import PackedItem, bits_of, pack_items, partners_of
from rules.mining.threads import run_all

STAGE = "Mining rules"


def search(
    membership: Iterable[BoolArray], groups: IntArray, outcome: BoolArray, options: MiningOptions
) -> IntArray:
    """A row per rule, in no order: its items, -1 as padding, `with_outcome` and `matched`."""
    options.progress(STAGE, 0)
    width = max(1, min(options.max_items, len(np.unique(groups))))
    rules = np.empty((rule_limit(options, width), width + 2), np.int32)
    items = pack_items(membership, outcome, options)
    shard, shards = options.shard
    firsts = range(shard, len(items), shards)  # Neighbors cost alike, so dealing them out is fair.
    found = _record_single_items([items[first] for first in firsts], options, rules)
    if width > 1 and firsts:
        task = _task(items, groups, int(outcome.sum()), options, rules, found)
        found = _walk_from(firsts, task, options)
    if found > len(rules):
        raise too_many_rules(options, len(rules))
    options.progress(STAGE, 1)
    return rules[:found]


def _record_single_items(items: list[PackedItem], options: MiningOptions, rules: IntArray) -> int:
    confidence = options.confidence
    confident = [item for item in items if item.with_outcome >= confidence * item.matched]
    for rule, item in zip(rules, confident, strict=False):
        rule[:] = -1
        rule[0], rule[-2], rule[-1] = item.number, item.with_outcome, item.matched
    return len(confident)


def _task(
    items: list[PackedItem],
    groups: IntArray,
    cases: int,
    options: MiningOptions,
    rules: IntArray,
    found: int,
) -> WalkTask:
    numbers, confidence = np.array([item.number for item in items]), options.confidence
    return WalkTask(
        bits=bits_of(items),
        case_words=-(-cases // 64),
        items=numbers,
        partners=partners_of(groups[numbers]),
        least=options.least(cases),
        for_case=confidence.denominator - confidence.numerator,
        for_other=confidence.numerator,
        rules=rules,
        found=np.array([found]),
    )


def _walk_from(firsts: range, task: WalkTask, options: MiningOptions) -> int:
    workspace_of = cache(lambda thread: new_workspace(task))
    run_all(
        lambda first: walk(task, workspace_of(threading.get_ident()), first),
        firsts,
        report=partial(options.progress, STAGE),
        interrupt=lambda: task.found.fill(len(task.rules) + 1),
    )
    return int(task.found[0])
