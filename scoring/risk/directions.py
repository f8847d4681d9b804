"""Trees and the declared directions of their features."""

from dataclasses import replace

import msgspec

from cohorts.features import Direction
from scoring.risk.forest import LEAF, Forest, Tree


def with_blanks_routed(forest: Forest, directions: dict[str, Direction]) -> Forest:
    """Send each blank the way of the number that it counts as."""
    blanks = counted_blanks(forest.encoding.names, directions)
    if not blanks:
        return forest
    return replace(forest, trees=tuple(_routed(tree, blanks) for tree in forest.trees))


def counted_blanks(names: tuple[str, ...], directions: dict[str, Direction]) -> dict[int, float]:
    """By column, the number that a blank counts as."""
    blanks = {at: directions[name].blank for at, name in enumerate(names) if name in directions}
    return {column: blank for column, blank in blanks.items() if blank is not None}


def obeys(forest: Forest, name: str, direction: Direction) -> bool:
    """Whether every split on the feature keeps its direction, blanks included."""
    column = forest.encoding.names.index(name)
    blanks = counted_blanks(forest.encoding.names, {name: direction})
    return all(
        _is_ordered(tree, column, direction.sign) and _routed(tree, blanks) == tree
        for tree in forest.trees
        if column in tree.split_indices
    )


def _routed(tree: Tree, blanks: dict[int, float]) -> Tree:
    nodes = zip(
        tree.left_children,
        tree.split_indices,
        tree.split_conditions,
        tree.default_left,
        strict=True,
    )
    default_left = [
        int(blanks[column] < cut) if left != LEAF and column in blanks else default
        for left, column, cut, default in nodes
    ]
    return msgspec.structs.replace(tree, default_left=default_left)


def _is_ordered(tree: Tree, column: int, sign: int) -> bool:
    lowest = [sign * value for value in tree.split_conditions]
    highest = lowest.copy()
    for node, left in reversed(list(enumerate(tree.left_children))):
        if left != LEAF:
            if tree.split_indices[node] == column and highest[left] > lowest[left + 1]:
                return False
            lowest[node], highest[node] = (
                min(lowest[left : left + 2]),
                max(highest[left : left + 2]),
            )
    return True
