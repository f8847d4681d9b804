"""Copying the rows that fit a prefix from one depth to the next. See `workspace` for the layout.

Cases are copied at once. Others are copied only as far as the counting asks for them, which for
most prefixes is a small part.
"""

from numba import njit

from asthma_portal.arrays import IntArray
from rules.mining.kernel.bits import popcount
from rules.mining.kernel.compiling import step
from rules.mining.kernel.lanes import LANES, Lanes, load, spread, store
from rules.mining.kernel.workspace import SHIFTS, WORDS_PER_COPY, WalkTask, Workspace

MASKS, SOURCES = SHIFTS, SHIFTS + 1  # The rows of `moves` below one per shift.


@njit(inline="always")  # Without reference counts, a `step` cannot return an array.
def bits_at(task: WalkTask, space: Workspace, depth: int) -> IntArray:
    return space.bits[depth - 1] if depth else task.bits


@step
def copy_cases(task: WalkTask, space: Workspace, depth: int) -> None:
    level, above = space.levels[depth], space.levels[depth - 1]
    level.filled = level.read = level.complete = 0
    _clear_word(space, depth, 0)
    while level.read < above.case_words:
        _copy_some(task, space, depth, above.case_words)
    level.case_words = level.ready = (level.filled + 63) >> 6
    level.filled = level.case_words << 6
    _clear_word(space, depth, level.case_words)


@step
def copy_others(task: WalkTask, space: Workspace, depth: int, wanted: int) -> None:
    """Until `wanted` words are ready, or all are. A level that runs dry asks the one above."""
    levels = space.levels
    while levels[depth].ready < wanted and not levels[depth].complete:
        at = depth
        while not levels[at - 1].complete and levels[at - 1].ready < levels[at].read + LANES:
            at -= 1
        level, above = levels[at], levels[at - 1]
        _copy_some(task, space, at, above.ready)
        level.complete = above.complete and level.read == above.ready
        level.ready = (level.filled + 63 * level.complete) >> 6


@step
def _clear_word(space: Workspace, depth: int, word: int) -> None:
    for place in range(space.levels[depth].blocks):
        store(space.bits[depth - 1], word, space.blocks[depth, place].start, spread(0))


@step
def _copy_some(task: WalkTask, space: Workspace, depth: int, stop: int) -> None:
    level, moves = space.levels[depth], space.moves
    source, target = bits_at(task, space, depth - 1), space.bits[depth - 1]
    stop = min(stop, level.read + WORDS_PER_COPY)
    count = 0
    for word in range(level.read, stop):
        mask = source[word, level.item]
        moves[MASKS, count], moves[SOURCES, count] = mask, word
        count += mask != 0
    for start in range(0, count, LANES):
        _plan_moves(moves, start)
    filled, blocks = level.filled, space.blocks[depth, : level.blocks]
    for place in range(count):
        mask, word, plan = moves[MASKS, place], moves[SOURCES, place], _plan_of(moves, place)
        for block in blocks:
            packed = _pack(load(source, word, block.start) & mask, plan)
            _append(target, block.start, filled, packed)
        filled += popcount(mask)
    level.read, level.filled = stop, filled


@step
def _plan_moves(moves: IntArray, start: int) -> None:
    """For eight masks: which bits move down by 1, 2, 4, ... 32 places to close the gaps.

    A bit moves by the number of gaps below it, one binary digit of that number at a time
    (Warren, Hacker's Delight, "Compress").
    """
    mask = load(moves, MASKS, start)
    gaps = (mask ^ -1) << 1
    for digit in range(SHIFTS):
        odd = gaps
        for reach in range(SHIFTS):
            odd = odd ^ (odd << (1 << reach))
        moving = odd & mask
        store(moves, digit, start, moving)
        mask = (mask ^ moving) | (moving >> (1 << digit))
        gaps = gaps & (odd ^ -1)


@step
def _plan_of(moves: IntArray, place: int) -> tuple[int, ...]:
    plan = moves[:, place]
    return plan[0], plan[1], plan[2], plan[3], plan[4], plan[5]


@step
def _pack(words: Lanes, plan: tuple[int, ...]) -> Lanes:
    for digit in range(SHIFTS):
        moving = words & plan[digit]
        words = (words ^ moving) | (moving >> (1 << digit))
    return words


@step
def _append(target: IntArray, start: int, filled: int, packed: Lanes) -> None:
    word, used = filled >> 6, filled & 63
    store(target, word, start, load(target, word, start) | (packed << used))
    store(target, word + 1, start, packed >> 1 >> (63 - used))
