"""Growing trees: a small search, with early stopping, over the folds of an analysis."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
import pandas as pd
from scipy.special import logit

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.progress import Progress
from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from rules.mining.threads import run_all
from scoring.risk.encoding import Encoding
from scoring.risk.forest import Forest
from scoring.risk.split import Split

if TYPE_CHECKING:
    from xgboost import Booster, DMatrix

DEPTHS = (2, 3)
MAX_ROUNDS = 500
CHECK_EVERY = 10
PATIENCE = 3
SMALL_TABLE = 20_000
OTHER_ROWS_PER_EVENT = 3
LEAST_OTHER_ROWS = 30_000


@dataclass(frozen=True)
class Hyperparameters:
    depth: int
    learning_rate: float
    seed: int
    rounds: int = 0
    column_share: float = 0.4

    @property
    def params(self) -> dict[str, Any]:
        return {
            "objective": "binary:logistic",
            "base_score": 0.5,
            "max_depth": self.depth,
            "eta": self.learning_rate,
            "subsample": 0.8,
            "colsample_bytree": self.column_share,
            "min_child_weight": 3,
            "lambda": 10,
            "max_bin": 64,
            # One category at a time: sets of them fit noise, which no rule could then explain.
            "max_cat_to_onehot": 64,
            "gamma": 1,
            "seed": self.seed,
            "seed_per_iteration": True,
        }


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Encoded rows to learn from. `start` is the margin from which the trees go on."""

    encoding: Encoding
    matrix: FloatArray
    target: FloatArray
    start: FloatArray
    fold: IntArray
    weight: FloatArray | None = None

    @classmethod
    def of(cls, table: PatientTable, split: Split, encoding: Encoding, rows: IntArray) -> Self:
        target = table.outcome[rows].astype(float)
        start = np.full(len(rows), logit((target.sum() + 1) / (len(rows) + 2)))
        return cls(encoding, encoding.encode(table.values, rows), target, start, split.fold[rows])

    def to_xgboost(self, rows: Any = slice(None)) -> "DMatrix":
        from xgboost import QuantileDMatrix

        return QuantileDMatrix(
            self.matrix[rows],
            self.target[rows],
            base_margin=self.start[rows],
            weight=None if self.weight is None else self.weight[rows],
            feature_types=self.encoding.feature_types,
            enable_categorical=True,
            max_bin=64,
        )


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The best recipe, and for each fold the trees that were grown without it."""

    recipe: Hyperparameters
    encoding: Encoding
    boosters: list["Booster"]

    def unseen_margin(self, values: pd.DataFrame, split: Split) -> FloatArray:
        """Score training rows out of fold, and test rows by the folds' mean. Others are NaN."""
        margin = np.full(len(values), np.nan)
        matrix = self.encoding.encode(values)
        forests = [Forest.from_booster(self.encoding, booster) for booster in self.boosters]
        for fold, forest in enumerate(forests):
            margin[split.fold == fold] = forest.margin(matrix[split.fold == fold])
        margin[split.test] = np.mean([forest.margin(matrix[split.test]) for forest in forests], 0)
        return margin


def encoding_for(features: Iterable[Feature], table: PatientTable, split: Split) -> Encoding:
    return Encoding.learn(features, table.values, split.training)


def downsampled(rows: IntArray, table: PatientTable) -> IntArray:
    """Keep every row with the rarer outcome and, of a large table, a sample of the others.

    Rows past a few per event add time and next to no accuracy. Sampling shifts all log odds by
    one constant, which calibration takes out. `rows` must be in random order.
    """
    outcome = table.outcome[rows]
    rare = outcome == (outcome.mean() <= 0.5)
    wanted = max(LEAST_OTHER_ROWS, OTHER_ROWS_PER_EVENT * int(rare.sum()))
    return rows[rare | (np.cumsum(~rare) <= wanted)]


def cross_validate(examples: EncodedRows, seed: int, progress: Progress) -> CrossValidation:
    """Try each depth; a large table needs only its first fold to choose and to stop early."""
    small = len(examples.target) < SMALL_TABLE
    folds = [_Fold(examples, fold) for fold in range(int(examples.fold.max()) + 1)]
    stopping_folds = folds if small else folds[:1]
    trials = []
    for number, depth in enumerate(DEPTHS):
        progress("Fitting the model", number / (len(DEPTHS) + 1))
        trials.append(
            _stop_early(Hyperparameters(depth, 0.06 if small else 0.15, seed), stopping_folds)
        )
    _, recipe, boosters = min(trials, key=lambda trial: trial[0])
    progress("Fitting the model", len(DEPTHS) / (len(DEPTHS) + 1))
    boosters += [grow(fold.training, recipe) for fold in folds[len(stopping_folds) :]]
    return CrossValidation(recipe, examples.encoding, boosters)


def grow(data: "DMatrix", recipe: Hyperparameters) -> "Booster":
    from xgboost import train

    return train(recipe.params, data, recipe.rounds)


def importance(encoding: Encoding, boosters: list["Booster"]) -> dict[str, float]:
    """Each used feature's share of the total gain, highest first."""
    gain = pd.Series(0.0, index=list(encoding.names))
    for booster in boosters:
        for column, value in booster.get_score(importance_type="total_gain").items():
            gain.iloc[int(column.removeprefix("f"))] += cast(float, value)
    shares = (gain[gain > 0] / gain.sum()).sort_values(ascending=False, kind="stable")
    return {str(name): share for name, share in shares.items()}


class _Fold:
    def __init__(self, examples: EncodedRows, fold: int) -> None:
        held = examples.fold == fold
        self.training = examples.to_xgboost(~held)
        self.matrix, self.start = examples.matrix[held], examples.start[held]
        self.sign = 2 * examples.target[held] - 1
        self.weight = 1.0 if examples.weight is None else examples.weight[held]


class _Trial:
    """One fold's trees so far, and their log loss on its held-out rows."""

    def __init__(self, fold: _Fold, params: dict[str, Any]) -> None:
        from xgboost import Booster

        self.fold, self.booster = fold, Booster(params, [fold.training])
        self.margin, self.rounds, self.loss = fold.start.copy(), 0, np.inf

    def grow(self) -> None:
        fold, new = self.fold, (self.rounds, self.rounds + CHECK_EVERY)
        for number in range(*new):
            self.booster.update(fold.training, number)
        self.margin += self.booster.inplace_predict(
            fold.matrix, iteration_range=new, predict_type="margin"
        )
        self.rounds += CHECK_EVERY
        self.loss = float((fold.weight * np.logaddexp(0, -fold.sign * self.margin)).sum())


def _stop_early(
    recipe: Hyperparameters, folds: list[_Fold]
) -> tuple[float, Hyperparameters, list["Booster"]]:
    """Grow the folds' trees in step until their summed log loss stops falling.

    Several folds take a thread each, as a small tree is too little work to share among threads.
    """
    params = recipe.params | ({"nthread": 1} if len(folds) > 1 else {})
    trials = [_Trial(fold, params) for fold in folds]
    losses: list[float] = []
    for _ in range(MAX_ROUNDS // CHECK_EVERY):
        run_all(_Trial.grow, trials)
        losses.append(sum(trial.loss for trial in trials))
        if len(losses) > PATIENCE and min(losses[-PATIENCE:]) > 0.9995 * min(losses[:-PATIENCE]):
            break
    rounds = CHECK_EVERY * (int(np.argmin(losses)) + 1)
    return min(losses), replace(recipe, rounds=rounds), [each.booster[:rounds] for each in trials]
