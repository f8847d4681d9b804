"""The regression that the trees start from."""

import numpy as np
import pytest
from scipy.special import expit

from scoring.risk import ridge
from scoring.risk.encoding import Encoding, Vocabulary
from scoring.risk.forest import Forest

ENCODING = Encoding(("a", "b", "c", "same"), {"c": Vocabulary(tuple("vwxyz"))})
ROWS = 4_000


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(0)
    columns = [rng.normal(50, 9, ROWS), rng.poisson(1, ROWS), rng.integers(0, 5, ROWS), [7] * ROWS]
    matrix = np.array(columns, np.float32).T.copy()
    margin = (matrix[:, 0] - 50) / 9 - 0.5 * matrix[:, 1] + (matrix[:, 2] == 3)
    matrix[::9, 0] = matrix[::11, 2] = np.nan
    return matrix, (rng.random(ROWS) < expit(margin)).astype(float), margin


def regressed(rows, signs):
    levels = ridge.levels_of(rows[0], ENCODING.feature_types)
    leaves = ridge.regress(levels, signs, rows[1], np.zeros(ROWS), np.ones(ROWS))
    return ridge.strongest(levels, leaves)


def test_its_trees_give_each_row_its_leaves_and_treeshap_gives_them_back(rows):
    parts, looked_up = regressed(rows, [0] * 4), np.zeros((ROWS, 4))
    for levels, leaves in parts:
        looked_up[:, levels.column] = leaves[levels.of_row]
    forest = Forest(ENCODING, tuple(levels.tree(leaves) for levels, leaves in parts))
    assert forest.margin(rows[0]) == pytest.approx(looked_up.sum(axis=1), abs=1e-5)
    assert forest.contributions(rows[0]) == pytest.approx(looked_up, abs=1e-5)
    assert np.corrcoef(forest.margin(rows[0]), rows[2])[0, 1] > 0.93


def test_a_slope_against_its_sign_is_dropped(rows):
    assert [levels.column for levels, _ in regressed(rows, [1, 1, 0, 0])] == [0, 2]
    assert [levels.column for levels, _ in regressed(rows, [-1, -1, 0, 0])] == [1, 2]


def test_of_near_copies_only_the_best_predictor_is_kept(rows):
    matrix = rows[0].copy()
    matrix[:, 3] = matrix[:, 1] + (np.arange(ROWS) % 3 == 0)
    levels = ridge.without_copies(ridge.levels_of(matrix, ENCODING.feature_types), rows[1])
    assert sorted(each.column for each in levels) == [0, 1, 2]
