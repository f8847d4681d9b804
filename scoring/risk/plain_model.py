"""The plain model: XGBoost on the site's own rows, calibrated."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.progress import Progress
from cohorts.features import Direction, Feature
from cohorts.patient_table import PatientTable
from scoring.risk.boosting import (
    EncodedRows,
    Hyperparameters,
    cross_validate,
    downsampled,
    encoding_for,
    grow,
    importance,
)
from scoring.risk.calibration import Calibration
from scoring.risk.encoding import Encoding
from scoring.risk.forest import Forest
from scoring.risk.model import RiskModel, ValidatedModel
from scoring.risk.split import Split


class BoostedModel(RiskModel, frozen=True, tag="boosted"):
    forest: Forest
    calibration: Calibration

    def risk(self, table: PatientTable) -> FloatArray:
        return self.calibration.risk(self.forest.margin(self.forest.encoding.encode(table.values)))

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        parts = self.forest.contributions(self.forest.encoding.encode(table.values))
        return pd.DataFrame(self.calibration.slope * parts, columns=self.forest.encoding.names)

    def unseen(self, table: PatientTable) -> dict[str, int]:
        return self.forest.encoding.unseen(table.values)


@dataclass(frozen=True, eq=False)
class ValidationResult:
    """What cross-validation found. `risk` is as `ValidatedModel.risk`."""

    recipe: Hyperparameters
    calibration: Calibration
    importance: dict[str, float]
    risk: FloatArray

    @property
    def description(self) -> str:
        trees = f"{self.recipe.rounds} trees of depth {self.recipe.depth}"
        return f"XGBoost with {trees}, on top of a ridge regression"


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What trees learn from. The arrays have an entry per row of the table.

    `offset` is the log odds from which the trees go on. `copies` is how many times a row counts.
    `withheld` names the protected columns that may move no risk.
    """

    table: PatientTable
    split: Split
    features: Sequence[Feature]
    seed: int
    offset: FloatArray | None = None
    copies: IntArray | None = None
    withheld: tuple[str, ...] = ()

    @cached_property
    def patient(self) -> IntArray:
        """Each row's patient, numbered from 0."""
        return np.asarray(self.table.keys["id"].factorize()[0])

    @property
    def calibration_rows(self) -> IntArray:
        """The training rows to calibrate on, each once: a second model scores only the copied."""
        training = self.split.training
        return training if self.copies is None else training[self.copies[training] > 1]

    @property
    def final_rows(self) -> IntArray:
        return downsampled(self.split.shuffled, self.table)

    def limited_to(self, names: Collection[str]) -> Self:
        return replace(self, features=[each for each in self.features if each.name in names])

    def directed(self, directions: dict[str, Direction]) -> Self:
        """With these directions added to the table's, or in place of them."""
        layout = self.table.layout
        columns = replace(layout.columns, directions=layout.columns.directions | directions)
        return replace(self, table=replace(self.table, layout=replace(layout, columns=columns)))

    def learn(self, progress: Progress, copies: IntArray | None = None) -> ValidatedModel:
        """A plain model: the `Learner` that uses this site's rows alone."""
        training_data = replace(self, copies=copies)
        validated = training_data.cross_validate(progress)

        def regrow(names: Collection[str], rows: IntArray) -> BoostedModel:
            limited = training_data.limited_to(names) if names else training_data
            return BoostedModel(limited.forest(validated.recipe, rows), validated.calibration)

        return ValidatedModel(
            description=f"{validated.description}.",
            importance=validated.importance,
            risk=validated.risk,
            finish=lambda: regrow((), self.split.shuffled),
            regrow=regrow,
        )

    def cross_validate(self, progress: Progress) -> ValidationResult:
        examples = self._examples(downsampled(self.split.training, self.table))
        search = cross_validate(examples, self.seed, progress)
        margin = search.unseen_margin(self.table.values, self.split) + self._offset(slice(None))
        calibration = Calibration.learn(
            margin[self.calibration_rows], self.table.outcome[self.calibration_rows]
        )
        shares = importance(search.folds)
        return ValidationResult(search.recipe, calibration, shares, calibration.risk(margin))

    def forest(self, recipe: Hyperparameters, rows: IntArray) -> Forest:
        """Grow trees on these rows, which are in random order."""
        return grow(self._examples(downsampled(rows, self.table)), recipe).forest

    @cached_property
    def _encoding(self) -> Encoding:
        return encoding_for(self.features, self.table, self.split)

    def _offset(self, rows: IntArray | slice) -> FloatArray | float:
        return 0.0 if self.offset is None else self.offset[rows]

    def _examples(self, rows: IntArray) -> EncodedRows:
        """Encode rows for XGBoost. Copies become weights: the same loss, and no more work."""
        examples = EncodedRows.of(self.table, self.split, self._encoding, rows)
        if self.offset is None and self.copies is None:
            return examples
        copies = examples.weight if self.copies is None else self.copies[rows]
        weight = copies / copies.mean()
        offset = np.zeros(len(rows)) + self._offset(rows)
        rate = float(np.clip(np.average(examples.target, weights=weight), 0.001, 0.999))
        return replace(examples, start=offset + intercept_for(offset, rate), weight=weight)


def intercept_for(margin: FloatArray, rate: float) -> float:
    """What to add to these log odds for their mean risk to be `rate`."""
    intercept = float(logit(rate) - margin.mean())
    for _ in range(20):
        intercept += float(logit(rate) - logit(expit(margin + intercept).mean()))
    return intercept
