"""The first stage of an analysis: split the rows, screen the columns, train a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.formats import Format, Upgrade
from asthma_portal.progress import Progress
from cohorts.patient_table import PatientTable
from scoring.analysis.training import train
from scoring.risk.boosting import side_by_side
from scoring.risk.model import RiskModel
from scoring.risk.plain_model import TrainingData
from scoring.risk.screening import screen
from scoring.risk.split import TEST, split_rows
from scoring.risk.storage import model_from_bytes, model_to_bytes
from scoring.settings.analysis import ModelSettings
from scoring.sharing.bundle import Bundle
from scoring.sharing.transfer import TransferFacts
from scoring.stats.auc import Estimate, auc_by_patient, beats_chance
from scoring.subgroups.protected import ProtectedFacts, with_and_without
from scoring.subgroups.second_model import SecondModelFacts

LEAST_EVENTS = 30
FEW_EVENTS = 200
RETRAINED_SHARE = 0.9


@dataclass(frozen=True)
class FitFacts:
    """What the report says of a model's training.

    `no_rules` says why this table cannot support rules, and is blank if it can. `left_out` has the
    columns that give the outcome away, and the sign of it in each. `protected` is None without
    protected features, and for the first version, whose models learned from them all.
    """

    settings: ModelSettings
    split: str
    model: str
    importance: dict[str, float]
    top_features: tuple[str, ...]
    baseline_feature: str
    cross_validated_auc: Estimate | None
    left_out: dict[str, str]
    no_rules: str
    notices: tuple[str, ...]
    transfer: TransferFacts | None = None
    second_model: SecondModelFacts | None = None
    protected: ProtectedFacts | None = None


_WITH_SIGNS = Upgrade(
    lambda facts: facts | {"left_out": dict.fromkeys(facts["left_out"], "")},
    lambda table: table.append_column("models", pa.nulls(len(table), pa.binary())),
)
FIT = Format("model fit", FitFacts, (_WITH_SIGNS,))
COLUMNS = ("fold", "turn", "unseen_risk", "top_features_risk", "baseline_score")


@dataclass(frozen=True, eq=False)
class Fit:
    """A trained model, with the split and the risks that later stages need.

    Arrays have an entry per row of the table; `fold` is as in `Split`. `turn` is a training row's
    place in a random order, and -1 for other rows. `unseen_risk` is out of fold for training rows,
    and from trees that never saw a test row for test rows. The last two arrays are NaN except at
    test rows.

    `tested` and `retrained` have the top features only, and never saw a test row. The second had
    90% of the training patients. A fit of the first version has neither.
    """

    model: RiskModel
    facts: FitFacts
    fold: IntArray
    turn: IntArray
    unseen_risk: FloatArray
    top_features_risk: FloatArray
    baseline_score: FloatArray
    tested: RiskModel | None = None
    retrained: RiskModel | None = None

    @property
    def training(self) -> BoolArray:
        return self.fold >= 0

    @property
    def test(self) -> BoolArray:
        return np.equal(self.fold, TEST)

    def training_rows(self, at_most: int | None) -> IntArray:
        """List the training rows: all of them, or a random sample."""
        return np.flatnonzero(self.training & (self.turn < (at_most or len(self.turn))))

    def to_bytes(self) -> bytes:
        """Encode all but the model, which is a file of its own."""
        models = [model_to_bytes(each) for each in (self.tested, self.retrained) if each]
        columns = {name: getattr(self, name) for name in COLUMNS}
        columns["models"] = pa.array(models + [None] * (len(self.fold) - len(models)), pa.binary())
        return FIT.to_parquet(self.facts, pa.table(columns))

    @classmethod
    def from_bytes(cls, data: bytes, model: RiskModel) -> Self:
        facts, table = FIT.from_parquet(data)
        fold, turn, unseen, on_top, baseline = (table[name].to_numpy() for name in COLUMNS)
        models = map(model_from_bytes, table["models"].drop_null().to_pylist())
        return cls(model, facts, fold, turn, unseen, on_top, baseline, *models)


def fit_model(
    table: PatientTable, settings: ModelSettings, progress: Progress, bundles: Sequence[Bundle] = ()
) -> Fit:
    """Split, screen and train. `bundles` holds those that the settings name as sources."""
    progress("Checking the columns", 0.0)
    split = split_rows(table, settings)
    screened = screen(table, split, settings)
    training_data = TrainingData(
        table, split, screened.features, settings.seed, withheld=screened.withheld
    )
    training = train(training_data, settings, bundles, progress)

    validated, baseline = training.validated, screened.baseline
    top_features = settings.top_of(validated.importance)
    model, tested, retrained, protected = side_by_side(
        validated.finish,
        lambda: validated.regrow(top_features, split.training),
        lambda: validated.regrow(top_features, _of_most_patients(training_data)),
        lambda: with_and_without(
            training_data, screened.let_in, settings.let_in_reason, validated.importance
        ),
    )
    outcome = table.outcome[split.training]
    auc = auc_by_patient(
        outcome, validated.risk[split.training], training_data.patient[split.training]
    )
    no_rules = _why_no_rules(int(outcome.sum()), auc, borrowed=training.borrowed)
    notices = [*screened.notices, split.notice, *training.notices]
    notices.append(no_rules or _few_events(int(outcome.sum())))
    facts = FitFacts(
        settings=settings,
        split=split.description,
        model=validated.description,
        importance=validated.importance,
        top_features=top_features,
        baseline_feature=baseline.name,
        cross_validated_auc=auc,
        left_out=screened.left_out,
        no_rules=no_rules,
        notices=tuple(filter(None, notices)),
        transfer=training.transfer,
        second_model=training.second_model,
        protected=protected,
    )
    on_test_rows = np.full((2, len(table)), np.nan)
    baseline_score = baseline.score(table.values[baseline.name].iloc[split.test])
    on_test_rows[:, split.test] = tested.risk(table.take(split.test)), baseline_score
    turn = np.full(len(table), -1, np.int32)
    turn[split.training] = np.arange(len(split.training))
    risks = validated.risk, on_test_rows[0], on_test_rows[1]
    return Fit(model, facts, split.fold, turn, *risks, tested, retrained)


def _of_most_patients(training_data: TrainingData) -> IntArray:
    """The training rows of a random 90% of the patients, whatever the file's order."""
    rows = training_data.split.training
    patient, patients = pd.factorize(training_data.patient[rows])
    chosen = np.random.default_rng(training_data.seed).permutation(len(patients))
    return rows[chosen[patient] < RETRAINED_SHARE * len(patients)]


def _why_no_rules(events: int, auc: Estimate | None, *, borrowed: bool) -> str:
    if events < LEAST_EVENTS or auc is None:
        have = "row has" if events == 1 else "rows have"
        doubt = "check the sources' risks here" if borrowed else "trust the risks"
        return (
            f"Only {events} training {have} the outcome. That is too few to {doubt}, and no "
            f"rules were mined: they need at least {LEAST_EVENTS}."
        )
    if not beats_chance(auc):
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
