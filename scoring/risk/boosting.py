"""Growing trees: from a ridge regression, with early stopping over the folds of an analysis."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.progress import Progress
from cohorts.features import Direction, Feature
from cohorts.patient_table import PatientTable
from rules.mining.threads import run_all
from scoring.risk import ridge
from scoring.risk.directions import counted_blanks, with_blanks_routed
from scoring.risk.encoding import Encoding, in_batches
from scoring.risk.forest import Forest, Tree
from scoring.risk.split import Split

RIDGE_SHARE = 0.7
LEAST_ROUNDS = 50
MAX_ROUNDS = 500
CHECK_EVERY = 10
PATIENCE = 3
SMALL_TABLE = 20_000
OTHER_ROWS_PER_EVENT = 3
LEAST_OTHER_ROWS = 30_000


@dataclass(frozen=True)
class Hyperparameters:
    """`ridge_share` is how much of a ridge regression's log odds the trees start from."""

    depth: int
    learning_rate: float
    seed: int
    rounds: int = 0
    column_share: float = 0.4
    ridge_share: float = 0.0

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
            # Much of what a regression leaves over is noise, so a split must then gain more.
            "gamma": 3 if self.ridge_share else 1,
            "seed": self.seed,
            "seed_per_iteration": True,
        }


@dataclass(frozen=True, eq=False)
class EncodedRows:
    """Encoded rows to learn from. `start` is the margin from which the trees go on."""

    encoding: Encoding
    directions: dict[str, Direction]
    matrix: FloatArray
    target: FloatArray
    start: FloatArray
    fold: IntArray
    weight: FloatArray

    @classmethod
    def of(cls, table: PatientTable, split: Split, encoding: Encoding, rows: IntArray) -> Self:
        target = table.outcome[rows].astype(float)
        start = np.full(len(rows), logit((target.sum() + 1) / (len(rows) + 2)))
        declared = table.layout.columns.directions.items()
        directions = {name: each for name, each in declared if name not in encoding.vocabularies}
        matrix = encoding.encode(table.values, rows)
        for column, blank in counted_blanks(encoding.names, directions).items():
            matrix[np.isnan(matrix[:, column]), column] = blank
        weight = np.ones(len(rows))
        return cls(encoding, directions, matrix, target, start, split.fold[rows], weight)

    @property
    def signs(self) -> list[int]:
        signs = {name: direction.sign for name, direction in self.directions.items()}
        return [signs.get(name, 0) for name in self.encoding.names]

    def take(self, rows: BoolArray) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("target", "start", "fold", "weight")}
        return replace(self, matrix=self.matrix.T.compress(rows, axis=1).T, **arrays)

    @cached_property
    def regression(self) -> list[tuple[ridge.Levels, FloatArray]]:
        levels = ridge.levels_of(self.matrix, self.encoding.feature_types)
        levels = ridge.without_copies(levels, self.target)
        leaves = ridge.regress(levels, self.signs, self.target, self.start, self.weight)
        return ridge.strongest(levels, leaves)


@dataclass(frozen=True, eq=False)
class Grown:
    """A forest, and each of its features' total gain, net of what each split had to gain."""

    forest: Forest
    gain: pd.Series


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The recipe, and for each fold the trees that were grown without it."""

    recipe: Hyperparameters
    folds: list[Grown]

    def unseen_margin(self, values: pd.DataFrame, split: Split) -> FloatArray:
        """Score training rows out of fold, and test rows by the folds' mean. Others are NaN."""
        margin = np.full(len(values), np.nan)
        forests = [each.forest for each in self.folds]
        for fold, forest in enumerate(forests):
            for rows in in_batches(np.flatnonzero(split.fold == fold)):
                margin[rows] = forest.margin(forest.encoding.encode(values, rows))
        for rows in in_batches(split.test):
            matrix = forests[0].encoding.encode(values, rows)
            margin[rows] = np.mean([forest.margin(matrix) for forest in forests], 0)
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
    """Find when to stop adding trees. A large table needs only its first fold for that."""
    held = [examples.fold == fold for fold in range(int(examples.fold.max()) + 1)]
    count, rate = (len(held), 0.04) if len(examples.target) < SMALL_TABLE else (1, 0.12)
    progress("Fitting the model", 0)
    folds = [(examples.take(~rows), examples.take(rows)) for rows in held[:count]]
    recipe, trials = _stop_early(Hyperparameters(3, rate, seed, ridge_share=RIDGE_SHARE), folds)
    progress("Fitting the model", 0.5)
    grown = [trial.growth.cut_to(recipe.rounds) for trial in trials]
    del folds, trials  # Their copies of the rows would add to the next folds'.

    def without(rows: BoolArray) -> Grown:
        return grow(examples.take(~rows), recipe)

    grown += side_by_side(*(partial(without, rows) for rows in held[count:]))
    return CrossValidation(recipe, grown)


def side_by_side(*fits: Callable[[], Any]) -> list[Any]:
    """Run independent fits at once, as parts of each can use only one core."""
    results: list[Any] = [None] * len(fits)

    def run(place: int) -> None:
        results[place] = fits[place]()

    run_all(run, range(len(fits)))
    return results


def grow(examples: EncodedRows, recipe: Hyperparameters) -> Grown:
    growth = _Growth(examples, recipe)
    growth.add(recipe.rounds)
    return growth.cut_to(recipe.rounds)


def importance(grown: list[Grown]) -> dict[str, float]:
    """Each used feature's share of the total gain, highest first."""
    gain = pd.concat([each.gain for each in grown], axis=1).sum(axis=1)
    shares = (gain[gain > 0] / gain.sum()).sort_values(ascending=False, kind="stable")
    return {str(name): share for name, share in shares.items()}


class _Growth:
    """A forest that is growing: the regression's trees, then XGBoost's."""

    def __init__(self, examples: EncodedRows, recipe: Hyperparameters, threads: int = 0) -> None:
        from xgboost import Booster, DMatrix

        self.examples, self.rounds, self.gamma = examples, 0, recipe.params["gamma"]
        self.first: tuple[Tree, ...] = ()
        self.gain = np.zeros(len(examples.encoding.names))
        # A QuantileDMatrix gives the same trees, but takes twice as long to build.
        self.data = DMatrix(
            examples.matrix,
            examples.target,
            base_margin=examples.start + self._regress(recipe),
            weight=examples.weight,
            feature_types=examples.encoding.feature_types,
            enable_categorical=True,
        )
        params = recipe.params | {"nthread": threads}
        if any(examples.signs):
            params["monotone_constraints"] = str(tuple(examples.signs))
        self.booster: Booster = Booster(params, [self.data])

    def add(self, rounds: int) -> None:
        for number in range(self.rounds, self.rounds + rounds):
            self.booster.update(self.data, number)
        self.rounds += rounds

    def cut_to(self, rounds: int) -> Grown:
        booster, gain, encoding = self.booster[:rounds], self.gain.copy(), self.examples.encoding
        splits = booster.get_score(importance_type="weight")
        for column, value in booster.get_score(importance_type="total_gain").items():
            cost = self.gamma * cast(float, splits[column])
            gain[int(column.removeprefix("f"))] += cast(float, value) - cost
        forest = with_blanks_routed(
            Forest.from_booster(encoding, booster, self.first), self.examples.directions
        )
        return Grown(forest, pd.Series(gain, list(encoding.names)))

    def _regress(self, recipe: Hyperparameters) -> FloatArray:
        """Plant the regression's trees, each with the gain that boosting would count for it."""
        examples, share = self.examples, recipe.ridge_share
        parts = [(each, share * leaves) for each, leaves in examples.regression] if share else []
        self.first = tuple(each.tree(leaves) for each, leaves in parts)
        margin = sum((leaves[each.of_row] for each, leaves in parts), 0 * examples.start)
        error = examples.weight * (examples.target - expit(examples.start + margin / 2))
        for each, leaves in parts:
            self.gain[each.column] = (
                max(0, float(error @ leaves[each.of_row])) / recipe.learning_rate
            )
        return margin


class _Trial:
    """One fold's trees so far, and their log loss on its held-out rows."""

    def __init__(self, growth: _Growth, held: EncodedRows) -> None:
        self.growth, self.held, self.margin, self.loss = growth, held, held.start.copy(), np.inf
        if growth.first:
            self.margin += Forest(held.encoding, growth.first).margin(held.matrix)

    def grow(self) -> None:
        growth, held = self.growth, self.held
        new = growth.rounds, growth.rounds + CHECK_EVERY
        growth.add(CHECK_EVERY)
        self.margin += growth.booster.inplace_predict(
            held.matrix, iteration_range=new, predict_type="margin"
        )
        self.loss = float(held.weight @ np.logaddexp(0, (1 - 2 * held.target) * self.margin))


def _stop_early(
    recipe: Hyperparameters, folds: list[tuple[EncodedRows, EncodedRows]]
) -> tuple[Hyperparameters, list[_Trial]]:
    """Grow the folds' trees in step until their summed log loss stops falling.

    Several folds take a thread each, as a small tree is too little work to share among threads.
    """
    threads = 1 if len(folds) > 1 else 0
    trials = [_Trial(_Growth(training, recipe, threads), held) for training, held in folds]
    losses: list[float] = []
    for _ in range(MAX_ROUNDS // CHECK_EVERY):
        run_all(_Trial.grow, trials)
        if trials[0].growth.rounds >= LEAST_ROUNDS:
            losses.append(sum(trial.loss for trial in trials))
        if len(losses) > PATIENCE and min(losses[-PATIENCE:]) > 0.9995 * min(losses[:-PATIENCE]):
            break
    return replace(recipe, rounds=LEAST_ROUNDS + CHECK_EVERY * int(np.argmin(losses))), trials
