"""A ridge regression, written as a tree for each feature, from which XGBoost goes on.

Trees alone are noisy on a few hundred events, and slow to add up many small effects. As trees, the
regression is stored, explained by TreeSHAP and made fit to share like the rest of a forest.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, minimize
from scipy.special import expit

from asthma_portal.arrays import FloatArray, IntArray
from scoring.risk.encoding import LARGEST
from scoring.risk.forest import LEAF, Tree

PENALTY = 30
# In standard errors: a slope with less evidence than this stays at 0.
TOLL = 0.6
COPY = 0.8
STEPS_PER_SD = 4
MOST_STEPS = 3 * STEPS_PER_SD
MOST_TREES = 100
MOST_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class Levels:
    """A column's categories, or its steps of a quarter of a standard deviation, that have rows.

    `values` has each level's code or number, `of_row` each row's level, and `blank` a blank's.
    """

    column: int
    is_category: bool
    values: FloatArray
    of_row: IntArray
    blank: int

    def tree(self, leaves: FloatArray) -> Tree:
        """A balanced tree that gives each level its leaf."""
        rows = np.bincount(self.of_row)
        tree, spans = Tree([], [], [], [], [], [], [], [], []), [(0, len(leaves))]
        for start, stop in spans:
            middle, is_split = (start + stop) // 2, stop - start > 1
            cut = self.values[middle - 1 : middle + 1].mean() if is_split else leaves[start]
            tree.left_children.append(len(spans) if is_split else LEAF)
            tree.right_children.append(len(spans) + 1 if is_split else LEAF)
            tree.split_indices.append(self.column)
            tree.split_conditions.append(float(np.clip(cut, -LARGEST, LARGEST)))
            tree.split_type.append(int(is_split and self.is_category))
            tree.default_left.append(int(is_split and self.blank < middle))
            tree.sum_hessian.append(float(rows[start:stop].sum()))
            if tree.split_type[-1]:
                tree.categories.extend(map(int, self.values[middle:stop]))
                tree.categories_sizes.append(stop - middle)
            spans += [(start, middle), (middle, stop)] * is_split
        return tree


def levels_of(matrix: FloatArray, feature_types: list[str]) -> list[Levels]:
    """Level each column that varies. A blank counts as the mean, or as the commonest category."""
    found = []
    for column, cells in enumerate(np.ascontiguousarray(matrix.T)):
        known, is_category = cells[~np.isnan(cells)].astype(float), feature_types[column] == "c"
        if not len(known) or known.min() == known.max():
            continue
        center, step, least = 0.0, 1.0, 0
        if not is_category:
            center, step, least = known.mean(), known.std() / STEPS_PER_SD, -MOST_STEPS
        steps = np.nan_to_num(np.rint((cells.astype(float) - center) / step))
        steps = (steps if is_category else steps.clip(least, MOST_STEPS)).astype(int) - least
        used = np.flatnonzero(np.bincount(steps))
        level = np.searchsorted(used, np.arange(used[-1] + 1)).astype(np.int8)
        values, blank = center + step * (used + least), int(np.searchsorted(used, -least))
        found.append(Levels(column, is_category, values, level[steps], blank))
    return found


def without_copies(levels: list[Levels], target: FloatArray) -> list[Levels]:
    """Of numbers that move together, keep the best predictor, so that one fact has one slope."""
    numbers = [each for each in levels if not each.is_category]
    rows = np.array([*(each.of_row for each in numbers), target], np.float32)
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
    alike, kept = np.abs(rows @ rows.T), list[int]()
    for place in np.argsort(-alike[-1, :-1], kind="stable"):
        if not (alike[place, kept] >= COPY).any():
            kept.append(int(place))
    return [each for each in levels if each.is_category] + [numbers[at] for at in sorted(kept)]


def regress(
    levels: list[Levels],
    signs: list[int],
    target: FloatArray,
    start: FloatArray,
    weight: FloatArray,
) -> list[FloatArray]:
    """Each column's log odds by level, with a mean of 0. `signs` bound the numbers' slopes."""
    # A number's scale gives it the spread of an even yes or no, so that one penalty suits both.
    scales = {
        each: (each.values - each.values[each.of_row].mean()) / (2 * each.values[each.of_row].std())
        for each in levels
        if not each.is_category
    }
    categories = [each for each in levels if each.is_category]
    numbers = np.empty((len(scales), len(target)), np.float32)
    for row, (each, scale) in zip(numbers, scales.items(), strict=True):
        row[:] = scale[each.of_row]
    rows, ones = np.arange(len(target)), np.ones(len(target))
    indicators = [sparse.csr_array((ones, (each.of_row, rows))) for each in categories]
    others = sparse.vstack([*indicators, sparse.csr_array(ones[None])], "csr")
    penalty = np.append(np.full(len(numbers) + others.shape[0] - 1, PENALTY), 0)

    # A slope is its rise less its fall. That makes the toll smooth, and a sign a bound.
    rate = np.average(target, weights=weight)
    toll = TOLL * np.sqrt(len(target) * rate * (1 - rate)) / 2 * (penalty > 0)

    def loss(parts: FloatArray) -> tuple[float, FloatArray]:
        rise, fall = np.split(parts, 2)
        slopes = rise - fall
        margin = start + slopes[: len(numbers)].astype(np.float32) @ numbers
        margin += others.T @ slopes[len(numbers) :]
        error = weight * (expit(margin) - target)
        pull = np.concatenate([numbers @ error.astype(np.float32), others @ error])
        pull += penalty * slopes
        misfit = weight @ (np.logaddexp(0, margin) - target * margin)
        cost = penalty @ slopes**2 / 2 + toll @ (rise + fall)
        return misfit + cost, np.concatenate([toll + pull, toll - pull])

    sign = np.pad([signs[each.column] for each in scales], (0, others.shape[0]))
    most = np.where(np.concatenate([sign < 0, sign > 0]), 0, np.inf)
    found = minimize(
        loss,
        np.zeros(len(most)),
        jac=True,
        bounds=Bounds(0, most),
        options={"maxiter": MOST_ITERATIONS, "ftol": 1e-5},
    )
    slopes = iter(np.subtract(*np.split(found.x, 2)))
    leaves = {each: next(slopes) * scale for each, scale in scales.items()}
    leaves |= {each: np.fromiter(slopes, float, len(each.values)) for each in categories}
    return [leaves[each] - leaves[each][each.of_row].mean() for each in levels]


def strongest(levels: list[Levels], leaves: list[FloatArray]) -> list[tuple[Levels, FloatArray]]:
    """Pair the columns with their leaves, and keep those that move the log odds most."""
    pairs = (pair for pair in zip(levels, leaves, strict=True) if pair[1].any())
    return sorted(pairs, key=lambda pair: -np.bincount(pair[0].of_row) @ pair[1] ** 2)[:MOST_TREES]
