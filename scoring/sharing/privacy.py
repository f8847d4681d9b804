"""What keeps any one patient out of a bundle.

Trees as XGBoost grows them would hold patients' own values as cut points, the names of rare
categories, and leaves of a few patients. So a bundled model learns from coarsened features, and its
small leaves are cut away: each category, range and leaf then covers LEAST_PATIENTS or more.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray, IntArray
from cohorts.features import Kind
from scoring.risk.borrowed_model import blanks_follow_most
from scoring.risk.calibration import Calibration
from scoring.risk.directions import counted_blanks
from scoring.risk.encoding import LARGEST, MAX_CATEGORIES
from scoring.risk.forest import LEAF, Forest, Tree
from scoring.risk.plain_model import BoostedModel, TrainingData
from scoring.sharing.bundle import LEAST_PATIENTS

TAILS = np.array([0, 0.001, 0.003, 0.01])
QUANTILES = np.sort(np.concatenate([TAILS, np.arange(1, 40) / 40, 1 - TAILS]))


@dataclass(frozen=True, eq=False)
class CoarsenedData:
    """Training data whose numbers are positions among `cuts`, with rare categories blank."""

    training_data: TrainingData
    cuts: dict[str, list[float]]

    def shareable(self, model: BoostedModel) -> BoostedModel:
        """A model of this data as one that reads ordinary values, without its small leaves."""
        training_data, encoding = self.training_data, model.forest.encoding
        rows = training_data.final_rows
        matrix, patient = (
            encoding.encode(training_data.table.values, rows),
            training_data.patient[rows],
        )
        cuts = [self.cuts.get(name) for name in encoding.names]
        blanks = (_patients(patient[blank]) for blank in np.isnan(matrix).T)
        seldom_blank = {place for place, count in enumerate(blanks) if count < LEAST_PATIENTS}
        seldom_blank -= {
            *counted_blanks(encoding.names, training_data.table.layout.columns.directions)
        }
        # Blanks are rerouted first, as that can take patients out of a leaf.
        routed = tuple(blanks_follow_most(tree, seldom_blank) for tree in model.forest.trees)
        reached = Forest(encoding, routed).leaves(matrix).T
        trees = (_pruned(*each, patient, cuts) for each in zip(routed, reached, strict=True))
        slope, intercept = model.calibration.slope, model.calibration.intercept
        return BoostedModel(
            Forest(encoding, tuple(trees)),
            Calibration(round(slope, 4), round(intercept, 4)),
        )


def coarsen(training_data: TrainingData) -> CoarsenedData:
    """Coarsen each feature, so that each range and category holds enough training patients."""
    training, values, cuts = training_data.split.training, {}, {}
    patient = training_data.patient[training]
    for feature in training_data.features:
        cells = training_data.table.values[feature.name]
        if feature.kind is Kind.CATEGORY:
            values[feature.name] = _without_rare(cells, training, patient)
        else:
            numbers = np.where(cells.abs() <= LARGEST, cells, np.nan).astype(np.float32)
            cuts[feature.name] = round_cuts(numbers[training], patient)
            place = np.searchsorted(np.array(cuts[feature.name], np.float32), numbers, "right")
            values[feature.name] = pd.Series(np.where(np.isnan(numbers), np.nan, place))
    table = replace(training_data.table, values=pd.DataFrame(values))
    placed = {
        name: replace(each, blank=float(bisect_right(cuts[name], each.blank)))
        for name, each in table.layout.columns.directions.items()
        if name in cuts and each.blank is not None
    }
    return CoarsenedData(replace(training_data, table=table).directed(placed), cuts)


def round_cuts(numbers: FloatArray, patient: IntArray) -> list[float]:
    """The roundest numbers between the quantiles. Each starts a range of enough patients."""
    known = ~np.isnan(numbers)
    if not known.any():
        return []
    order = np.argsort(numbers[known])
    numbers, patient = numbers[known][order], patient[known][order]
    levels = np.unique(numbers[(QUANTILES * (len(numbers) - 1)).astype(int)])
    cuts, start = [], 0
    for low, high in pairwise(levels):
        cut = _roundest(low, high)
        stop = int(np.searchsorted(numbers, np.float32(cut)))
        if _enough(patient[start:stop]) and _enough(patient[stop:]):
            cuts.append(cut)
            start = stop
    return cuts


def _roundest(above: np.float32, up_to: np.float32) -> float:
    """The number of fewest digits in the range."""
    top = float(str(up_to))
    first = -math.ceil(math.log10(max(abs(float(above)), abs(top))))
    for digits in range(first, first + 9):
        nearest = round(top, digits)
        cut = nearest if nearest <= top else round(nearest - 10.0**-digits, digits)
        if cut > -LARGEST and np.float32(cut) > above:
            return cut + 0.0
    return top


def _enough(patient: IntArray) -> bool:
    """Whether the rows are of enough patients. The first few rows nearly always settle it."""
    glance = patient[: 10 * LEAST_PATIENTS]
    return _patients(glance) >= LEAST_PATIENTS or _patients(patient) >= LEAST_PATIENTS


def _patients(patient: IntArray) -> int:
    return len(pd.unique(patient))


def _without_rare(cells: pd.Series, training: IntArray, patient: IntArray) -> pd.Series:
    sizes = pd.Series(patient).groupby(cells.iloc[training].array, observed=True).nunique()
    common = sizes[sizes >= LEAST_PATIENTS].nlargest(MAX_CATEGORIES)
    return cells.cat.set_categories(sorted(common.index))


@dataclass(frozen=True)
class _Node:
    """A node that is kept. `number` is its place in the old tree; `patients` is rounded to tens."""

    number: int
    patients: int
    children: tuple["_Node", ...] = ()


def _pruned(
    tree: Tree, leaves: IntArray, patient: IntArray, cuts: Sequence[list[float] | None]
) -> Tree:
    """Cut small leaves away. Their split gives way to its other branch, whose leaves only grow."""
    size = len(tree.left_children)
    patients = np.bincount(pd.unique(patient * size + leaves) % size, minlength=size).tolist()

    def kept(number: int) -> _Node | None:
        left = tree.left_children[number]
        if left == LEAF:
            count = patients[number]
            return _Node(number, round(count, -1)) if count >= LEAST_PATIENTS else None
        children = tuple(filter(None, (kept(left), kept(left + 1))))
        if len(children) < 2:
            return next(iter(children), None)
        return _Node(number, sum(child.patients for child in children), children)

    root = kept(0)
    if root is None:
        return Tree([LEAF], [LEAF], [0], [0.0], [0], [0], [float(LEAST_PATIENTS)], [], [])
    return _rebuilt(tree, root, cuts)


def _rebuilt(tree: Tree, root: _Node, cuts: Sequence[list[float] | None]) -> Tree:
    ends = np.cumsum([0, *tree.categories_sizes]).tolist()
    sets = (tree.categories[start:stop] for start, stop in pairwise(ends))
    categories = dict(zip(np.flatnonzero(tree.split_type).tolist(), sets, strict=True))
    new, nodes = Tree([], [], [], [], [], [], [], [], []), [root]
    for node in nodes:
        old, is_split = node.number, bool(node.children)
        feature, condition = tree.split_indices[old], tree.split_conditions[old]
        new.left_children.append(len(nodes) if is_split else LEAF)
        new.right_children.append(len(nodes) + 1 if is_split else LEAF)
        new.split_indices.append(feature if is_split else 0)
        new.split_conditions.append(
            _cut_point(condition, cuts[feature]) if is_split else round(condition, 4)
        )
        new.split_type.append(tree.split_type[old])
        new.default_left.append(tree.default_left[old])
        new.sum_hessian.append(float(node.patients))
        if old in categories:
            new.categories.extend(categories[old])
            new.categories_sizes.append(len(categories[old]))
        nodes += node.children
    return new


def _cut_point(position: float, cuts: list[float] | None) -> float:
    """Turn a position among the cuts into a value. Past an end, it parts blanks from numbers."""
    if cuts is None:
        return 0.0
    return [-LARGEST, *cuts, LARGEST][min(max(math.ceil(position), 0), len(cuts) + 1)]
