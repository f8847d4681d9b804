"""The depth-first walk over prefixes. See `workspace` for the layout."""

from rules.mining.kernel.compiling import kernel, step
from rules.mining.kernel.counting import count_pairs
from rules.mining.kernel.lanes import LANES
from rules.mining.kernel.projection import copy_cases
from rules.mining.kernel.workspace import WalkTask, Workspace


@kernel
def walk(task: WalkTask, space: Workspace, first: int) -> None:
    """Records the rules of two or more items whose rarest item is `first`."""
    _start(task, space, first)
    depth = 0
    while depth >= 0 and task.found[0] <= len(task.rules):
        count_pairs(task, space, depth)
        depth = _next_prefix(space, depth)
        if depth > 0:
            copy_cases(task, space, depth)


@step
def _start(task: WalkTask, space: Workspace, first: int) -> None:
    root = space.levels[0]
    root.case_words, root.ready, root.complete = task.case_words, len(task.bits), True
    root.blocks, root.leaders, root.visited = task.partners.shape[1], 1, 0
    space.leaders[0, 0] = first
    for place in range(root.blocks):
        block = space.blocks[0, place]
        block.start, block.lanes = place * LANES, 0xFF


@step
def _next_prefix(space: Workspace, depth: int) -> int:
    """Moves to the next prefix with a pair of candidates. Returns its depth, or -1 at the end."""
    depth = min(depth, len(space.levels) - 2)
    while depth >= 0:
        level = space.levels[depth]
        if level.visited == level.leaders:
            depth -= 1
            continue
        level.visited += 1
        if _list_candidates(space, depth + 1, space.leaders[depth, level.visited - 1]) > 1:
            return depth + 1
    return -1


@step
def _list_candidates(space: Workspace, depth: int, item: int) -> int:
    """Ends the prefix with `item`, whose frequent partners become the candidates."""
    level = space.levels[depth]
    blocks = leaders = 0
    for above in space.blocks[depth - 1, : space.levels[depth - 1].blocks]:
        if above.start + LANES <= item:
            continue
        lanes = int(space.partners[depth - 1, item, above.start // LANES])
        block = space.blocks[depth, blocks]
        block.start, block.lanes = above.start, lanes
        blocks += lanes != 0
        for lane in range(LANES):
            space.leaders[depth, leaders] = above.start + lane
            leaders += lanes >> lane & 1
    level.item, level.blocks, level.leaders, level.visited = item, blocks, leaders, 0
    return leaders
