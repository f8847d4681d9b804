"""The first stage of an analysis: split the rows, screen the columns, train a model."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.errors import InputError
from asthma_portal.formats import Format
from asthma_portal.progress import Progress
from cohorts.patient_table import PatientTable
from scoring.auc import Estimate, auc_interval
from scoring.risk.boosted import train_boosted
from scoring.risk.given import train_given
from scoring.risk.model import RiskModel
from scoring.settings import ModelSettings
from scoring.single_columns import single_columns
from scoring.split import TEST, split_rows

LEAST_EVENTS = 30
FEW_EVENTS = 200


@dataclass(frozen=True)
class FitFacts:
    """`no_rules` says why this table cannot support rules, and is blank if it can."""

    settings: ModelSettings
    split: str
    model: str
    importance: dict[str, float]
    top_features: tuple[str, ...]
    baseline_feature: str
    cross_validated_auc: Estimate | None
    left_out: tuple[str, ...]
    no_rules: str
    notices: tuple[str, ...]


FIT = Format("model fit", 1, FitFacts)
COLUMNS = ("fold", "turn", "unseen_risk", "top_features_risk", "baseline_score")


@dataclass(frozen=True, eq=False)
class Fit:
    """Arrays have an entry per row of the table; `fold` is as in `Split`.

    `turn` is a training row's place in a random order, and -1 for other rows.
    `unseen_risk` is out of fold for training rows, and from trees that never saw a test row for
    test rows. The last two arrays are NaN except at test rows.
    """

    model: RiskModel
    facts: FitFacts
    fold: IntArray
    turn: IntArray
    unseen_risk: FloatArray
    top_features_risk: FloatArray
    baseline_score: FloatArray

    @property
    def training(self) -> BoolArray:
        return self.fold >= 0

    @property
    def test(self) -> BoolArray:
        return np.equal(self.fold, TEST)

    def training_rows(self, at_most: int | None) -> IntArray:
        """All of them, or a random sample."""
        return np.flatnonzero(self.training & (self.turn < (at_most or len(self.turn))))

    def to_bytes(self) -> bytes:
        """All but the model, which is a file of its own."""
        return FIT.to_parquet(self.facts, pa.table({name: getattr(self, name) for name in COLUMNS}))

    @classmethod
    def from_bytes(cls, data: bytes, model: RiskModel) -> Self:
        facts, table = FIT.from_parquet(data)
        return cls(model, facts, *(table[name].to_numpy() for name in COLUMNS))


def fit_model(table: PatientTable, settings: ModelSettings, progress: Progress) -> Fit:
    progress("Checking the columns", 0.0)
    split = split_rows(table, settings)
    columns = single_columns(table, split)
    keep = table.layout.columns.keep
    left_out = tuple(c.name for c in columns if c.gives_outcome_away and c.name not in keep)
    features = [feature for feature in table.layout.features if feature.name not in left_out]
    if not features:
        raise InputError(" ".join(["No column is left to learn from.", *map(_leak, left_out)]))

    if table.layout.columns.risk:
        trained = train_given(table, split, features, settings)
    else:
        trained = train_boosted(table, split, features, settings, progress)

    baseline = next(column for column in columns if column.name not in left_out)
    outcome = table.outcome[split.training]
    auc = auc_interval(outcome, trained.unseen_risk[split.training])
    no_rules = _why_no_rules(int(outcome.sum()), auc)
    notices = [*map(_leak, left_out), no_rules or _few_events(int(outcome.sum()))]
    facts = FitFacts(
        settings=settings,
        split=split.description,
        model=trained.description,
        importance=trained.importance,
        top_features=settings.top_of(trained.importance),
        baseline_feature=baseline.name,
        cross_validated_auc=auc,
        left_out=left_out,
        no_rules=no_rules,
        notices=tuple(filter(None, notices)),
    )
    on_test_rows = np.full((2, len(table)), np.nan)
    baseline_score = baseline.score(table.values[baseline.name].iloc[split.test])
    on_test_rows[:, split.test] = trained.top_features_risk, baseline_score
    turn = np.full(len(table), -1, np.int32)
    turn[split.training] = np.arange(len(split.training))
    return Fit(trained.model, facts, split.fold, turn, trained.unseen_risk, *on_test_rows)


def _leak(name: str) -> str:
    return (
        f"“{name}” gives the outcome away, so it was left out. "
        "If it is truly known before the outcome, choose to keep it."
    )


def _why_no_rules(events: int, auc: Estimate | None) -> str:
    if events < LEAST_EVENTS or auc is None:
        return (
            f"Only {events} training rows have the outcome. That is too few to trust the risks, "
            f"and no rules were mined: they need at least {LEAST_EVENTS}."
        )
    # Half as wide again as the interval, as these same folds chose the depth and the trees.
    if auc.value - 1.5 * (auc.value - auc.low) <= 0.5:
        return (
            f"The model cannot be told from chance (cross-validated AUC {auc.value:.2f}, 95% "
            f"interval {auc.low:.2f} to {auc.high:.2f}). Do not rely on its ranking. No rules "
            "were mined."
        )
    return ""


def _few_events(events: int) -> str:
    if events >= FEW_EVENTS:
        return ""
    return f"Only {events} training rows have the outcome, so risks and rates are rough."
