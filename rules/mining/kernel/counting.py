"""Finding the rules that add two items to a prefix. See `workspace` for the layout."""

from typing import Any

from asthma_portal.arrays import IntArray
from rules.mining.kernel.bits import fetch_add, lowest_bit, popcount
from rules.mining.kernel.compiling import step
from rules.mining.kernel.lanes import LANES, Lanes, load, popcounts, spread, store
from rules.mining.kernel.projection import bits_at, copy_others
from rules.mining.kernel.workspace import TILES_PER_BATCH, WalkTask, Workspace

WORDS_PER_ROUND = 32  # Few enough that a batch's tiles share them in the processor's cache.


@step
def count_pairs(task: WalkTask, space: Workspace, depth: int) -> None:
    """Records the confident pairs of candidates as rules, and the frequent ones as partners."""
    done = 0
    while done < space.levels[depth].leaders:
        done, tiles = _list_tiles(task, space, depth, done)
        tiles = _keep_frequent(task, space, depth, tiles)
        tiles = _keep_confident(task, space, depth, tiles)
        if tiles:
            _record(task, space, depth, tiles)


@step
def _list_tiles(task: WalkTask, space: Workspace, depth: int, done: int) -> tuple[int, int]:
    """A batch for the next leaders. Only pairs that were frequent one level up can be so here."""
    level, partners = space.levels[depth], space.partners[depth]
    known = space.partners[depth - 1] if depth else task.partners
    count = first = 0
    while done < level.leaders and count < TILES_PER_BATCH:
        leader = space.leaders[depth, done]
        while space.blocks[depth, first].start + LANES <= leader:
            first += 1
        for block in space.blocks[depth, first : level.blocks]:
            tile = space.tiles[count]
            tile.leader, tile.start = leader, block.start
            tile.lanes = block.lanes & known[leader, block.start // LANES]
            partners[leader, block.start // LANES] = 0
            count += tile.lanes != 0
        done += 1
    return done, count


@step
def _keep_frequent(task: WalkTask, space: Workspace, depth: int, count: int) -> int:
    bits, words = bits_at(task, space, depth), space.levels[depth].case_words
    kept = 0
    for place in range(count):
        tile = space.tiles[place]
        cases = _count_rows(bits, tile, 0, words)
        lanes = tile.lanes & (cases >= task.least)
        space.partners[depth, tile.leader, tile.start // LANES] = lanes
        kept = _keep(space, kept, tile, lanes, cases << 32)
    return kept


@step
def _keep_confident(task: WalkTask, space: Workspace, depth: int, count: int) -> int:
    """Counts others in growing rounds, and drops a tile once none of its rules can pass."""
    bits, level = bits_at(task, space, depth), space.levels[depth]
    start = level.case_words
    words = 1 + 3 * level.case_words * task.for_case // (2 * max(1, task.for_other))
    while count and not (level.complete and start == level.ready):
        words = min(words, WORDS_PER_ROUND)
        copy_others(task, space, depth, start + words)
        stop, kept = min(start + words, level.ready), 0
        for place in range(count):
            tile = space.tiles[place]
            tally = load(space.tallies, place, 0) + _count_rows(bits, tile, start, stop)
            confident = (tally >> 32) * task.for_case >= tally * task.for_other
            kept = _keep(space, kept, tile, tile.lanes & confident, tally)
        count, start, words = kept, stop, stop - level.case_words
    return count


@step
def _count_rows(bits: IntArray, tile: Any, start: int, stop: int) -> Lanes:
    rows = spread(0)
    for word in range(start, stop):
        rows = rows + popcounts(load(bits, word, tile.start) & bits[word, tile.leader])
    return rows


@step
def _keep(space: Workspace, kept: int, tile: Any, lanes: int, tally: Lanes) -> int:
    """Moves a tile up the batch. One with no lanes left is overwritten, which saves a branch."""
    moved = space.tiles[kept]
    moved.leader, moved.start, moved.lanes = tile.leader, tile.start, lanes
    store(space.tallies, kept, 0, tally)
    return kept + (lanes != 0)


@step
def _record(task: WalkTask, space: Workspace, depth: int, count: int) -> None:
    rules = 0
    for tile in space.tiles[:count]:
        rules += popcount(tile.lanes)
    row = fetch_add(task.found, rules)
    if row + rules > len(task.rules):
        return
    for place in range(count):
        tile = space.tiles[place]
        lanes = tile.lanes
        while lanes:
            lane = lowest_bit(lanes)
            rule, tally = task.rules[row], space.tallies[place, lane]
            for at in range(len(rule) - 2):
                rule[at] = task.items[space.levels[at + 1].item] if at < depth else -1
            rule[depth], rule[depth + 1] = task.items[tile.leader], task.items[tile.start + lane]
            rule[-2], rule[-1] = tally >> 32, (tally >> 32) + (tally & 0xFFFFFFFF)
            lanes &= lanes - 1
            row += 1
