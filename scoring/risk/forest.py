"""Boosted trees as checked data.

XGBoost trusts the indexes in a model file, and a bad one crashes the process. So trees are stored
in its JSON terms, checked whenever they are made or read, and only then handed to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np

from asthma_portal.arrays import FloatArray, IntArray
from scoring.risk.encoding import LARGEST, MAX_CATEGORIES, Encoding

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

LEAF = -1
NO_PARENT = 2**31 - 1
MAX_TREES = 5_000
MAX_NODES = 1_023


class Tree(msgspec.Struct, frozen=True):
    """An entry per node, root first, then the category sets of the nodes that split on one."""

    left_children: list[int]
    right_children: list[int]
    split_indices: list[int]
    split_conditions: list[float]
    split_type: list[int]
    default_left: list[int]
    sum_hessian: list[float]
    categories: list[int]
    categories_sizes: list[int]

    def check(self, feature_types: list[str]) -> None:
        """Raises ValueError unless this is a whole binary tree over these features."""
        nodes = len(self.left_children)
        whole = (self.right_children, self.split_indices, self.split_type, self.default_left)
        lengths = {*map(len, whole), len(self.split_conditions), len(self.sum_hessian)}
        _require(0 < nodes <= MAX_NODES and lengths == {nodes}, "node counts")
        self._check_links()
        _require(all(0 <= index < len(feature_types) for index in self.split_indices), "features")
        kinds = [
            left != LEAF and feature_types[index] == "c"
            for left, index in zip(self.left_children, self.split_indices, strict=True)
        ]
        _require(self.split_type == kinds and {*self.default_left} <= {0, 1}, "split kinds")
        sizes = self.categories_sizes
        _require(len(sizes) == sum(kinds) and sum(sizes) == len(self.categories), "categories")
        _require(min(sizes, default=1) > 0, "categories")
        _require(all(0 <= code <= MAX_CATEGORIES for code in self.categories), "categories")
        _require(all(abs(x) <= LARGEST for x in self.split_conditions + self.sum_hessian), "values")

    def _check_links(self) -> None:
        """Each node but the root has one parent, which comes before it; siblings are adjacent."""
        children = []
        pairs = zip(self.left_children, self.right_children, strict=True)
        for node, (left, right) in enumerate(pairs):
            if (left, right) != (LEAF, LEAF):
                _require(node < left == right - 1, "links")
                children += [left, right]
        _require(sorted(children) == list(range(1, len(self.left_children))), "links")

    def to_xgboost(self, number: int, features: int) -> dict[str, Any]:
        nodes = len(self.left_children)
        parents = [NO_PARENT] * nodes
        for node, left in enumerate(self.left_children):
            if left != LEAF:
                parents[left] = parents[left + 1] = node
        return msgspec.structs.asdict(self) | {
            "id": number,
            "parents": parents,
            "base_weights": [0.0] * nodes,
            "loss_changes": [0.0] * nodes,
            "categories_nodes": np.flatnonzero(self.split_type).tolist(),
            "categories_segments": np.cumsum([0, *self.categories_sizes])[:-1].tolist(),
            "tree_param": {
                "num_deleted": "0",
                "num_feature": str(features),
                "num_nodes": str(nodes),
                "size_leaf_vector": "1",
            },
        }


@dataclass(frozen=True)
class Forest:
    """Boosted trees, and the encoding of their features.

    A row's margin is the sum of its leaves: log odds, up to a scale and a constant.
    """

    encoding: Encoding
    trees: tuple[Tree, ...]

    def __post_init__(self) -> None:
        _require(0 < len(self.trees) <= MAX_TREES, "number")
        feature_types = self.encoding.feature_types
        for tree in self.trees:
            tree.check(feature_types)

    @classmethod
    def from_booster(cls, encoding: Encoding, booster: "Booster", first: tuple[Tree, ...]) -> Self:
        saved = msgspec.json.decode(booster.save_raw("json"))
        trees = saved["learner"]["gradient_booster"]["model"]["trees"]
        return cls(encoding, first + msgspec.convert(trees, tuple[Tree, ...]))

    def margin(self, matrix: FloatArray) -> FloatArray:
        if not len(matrix):
            return np.empty(0)
        return np.asarray(self._booster.inplace_predict(matrix, predict_type="margin"), float)

    def leaves(self, matrix: FloatArray) -> IntArray:
        """Rows by trees: the node at which each row ends."""
        leaves = self._booster.predict(self._data(matrix), pred_leaf=True)
        return np.asarray(leaves, np.int16).reshape(len(matrix), -1)

    def contributions(self, matrix: FloatArray) -> FloatArray:
        """Each feature's part in each row's margin (TreeSHAP)."""
        parts = self._booster.predict(self._data(matrix), pred_contribs=True)
        return np.asarray(parts[:, :-1], float)

    def _data(self, matrix: FloatArray) -> "DMatrix":
        from xgboost import DMatrix

        return DMatrix(matrix, feature_types=self.encoding.feature_types)

    @cached_property
    def _booster(self) -> "Booster":
        from xgboost import Booster

        features, count = len(self.encoding.names), len(self.trees)
        model = {
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(count)},
            "iteration_indptr": list(range(count + 1)),
            "tree_info": [0] * count,
            "trees": [tree.to_xgboost(n, features) for n, tree in enumerate(self.trees)],
        }
        learner = {
            "attributes": {},
            "feature_names": [],
            "feature_types": self.encoding.feature_types,
            "gradient_booster": {"name": "gbtree", "model": model},
            "learner_model_param": {
                "base_score": "[5E-1]",
                "num_class": "0",
                "num_feature": str(features),
                "num_target": "1",
            },
            "objective": {"name": "binary:logistic", "reg_loss_param": {"scale_pos_weight": "1"}},
        }
        saved = msgspec.json.encode({"learner": learner, "version": [3, 2, 0]})
        return Booster(model_file=bytearray(saved))


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"its trees have impossible {what}")
