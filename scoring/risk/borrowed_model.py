"""A model that rests on other sites' models."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import msgspec
import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.patient_table import PatientTable
from scoring.risk.calibration import Calibration
from scoring.risk.forest import LEAF, Forest, Tree
from scoring.risk.model import RiskModel
from scoring.risk.plain_model import BoostedModel


@dataclass(frozen=True)
class SourceModel:
    """A source's model, and this site's name for each of its features that matched."""

    model: BoostedModel
    local_names: dict[str, str]

    def limited_to(self, names: Collection[str]) -> Self:
        kept = {theirs: ours for theirs, ours in self.local_names.items() if ours in names}
        return replace(self, local_names=kept)

    def log_odds(self, values: pd.DataFrame) -> FloatArray:
        calibration = self.model.calibration
        return calibration.slope * self._forest.margin(self._matrix(values)) + calibration.intercept

    def contributions(self, values: pd.DataFrame) -> pd.DataFrame:
        parts = self.model.calibration.slope * self._forest.contributions(self._matrix(values))
        named = pd.DataFrame(parts, columns=self._forest.encoding.names)
        return named[list(self.local_names)].rename(columns=self.local_names)

    def _matrix(self, values: pd.DataFrame) -> FloatArray:
        """Encode the values as the source did, with skipped features blank."""
        encoding = self._forest.encoding
        matched = replace(encoding, names=tuple(self.local_names))
        own = {theirs: values[ours] for theirs, ours in self.local_names.items()}
        matrix = np.full((len(values), len(encoding.names)), np.nan, np.float32)
        if own:
            columns = [encoding.names.index(name) for name in own]
            matrix[:, columns] = matched.encode(pd.DataFrame(own, copy=False))
        return matrix

    @cached_property
    def _forest(self) -> Forest:
        """The source's trees, with skipped features sent the way that most rows went.

        A blank may have had a meaning at the source, which a skipped feature must not take.
        """
        forest = self.model.forest
        names = enumerate(forest.encoding.names)
        skipped = {place for place, name in names if name not in self.local_names}
        trees = (blanks_follow_most(tree, skipped) for tree in forest.trees)
        return replace(forest, trees=tuple(trees)) if skipped else forest


class BorrowedModel(RiskModel, frozen=True, tag="borrowed"):
    """A model whose margin is `weight` times the sources' mean log odds, plus its own trees'.

    Stacking has a weight of 0, and trees that take each source's log odds as a feature.
    """

    links: tuple[SourceModel, ...]
    weight: float
    forest: Forest | None
    calibration: Calibration

    def risk(self, table: PatientTable) -> FloatArray:
        predictions = predictions_of(self.links, table.values)
        margin = self.weight * predictions.to_numpy().mean(axis=1)
        if self.forest:
            margin += self.forest.margin(self._matrix(self.forest, table, predictions))
        return self.calibration.risk(margin)

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        borrowed = [link.contributions(table.values) for link in self.links]
        parts = [self.weight / len(borrowed) * each for each in borrowed]
        if self.forest:
            predictions = predictions_of(self.links, table.values)
            own = pd.DataFrame(
                self.forest.contributions(self._matrix(self.forest, table, predictions)),
                columns=self.forest.encoding.names,
            )
            for name, each in zip(predictions.columns, borrowed, strict=True):
                parts += [_passed_on(own.pop(name), each)] if name in own else []
            parts.append(own)
        return self.calibration.slope * pd.concat(parts, axis=1).T.groupby(level=0).sum().T

    def unseen(self, table: PatientTable) -> dict[str, int]:
        return self.forest.encoding.unseen(table.values) if self.forest else {}

    @staticmethod
    def _matrix(forest: Forest, table: PatientTable, predictions: pd.DataFrame) -> FloatArray:
        return forest.encoding.encode(pd.concat([table.values, predictions], axis=1))


def predictions_of(links: Sequence[SourceModel], values: pd.DataFrame) -> pd.DataFrame:
    """Each source's log odds. No table's column name starts with a space, so none can clash."""
    named = {f" source {number}": link.log_odds(values) for number, link in enumerate(links)}
    return pd.DataFrame(named, index=values.index)


def blanks_follow_most(tree: Tree, features: Collection[int]) -> Tree:
    """At splits on these features, a blank goes the way that most of the source's rows went."""
    weight = tree.sum_hessian
    nodes = zip(tree.left_children, tree.split_indices, tree.default_left, strict=True)
    default_left = [
        int(weight[left] >= weight[left + 1]) if left != LEAF and feature in features else default
        for left, feature, default in nodes
    ]
    return msgspec.structs.replace(tree, default_left=default_left)


def _passed_on(credit: pd.Series, behind: pd.DataFrame) -> pd.DataFrame:
    """What a source's prediction adds, shared among the features that push it the same way."""
    pushes = behind.mul(np.sign(credit), axis=0).clip(lower=0)
    return pushes.div(pushes.sum(axis=1), axis=0).fillna(0).mul(credit, axis=0)
