"""Scores made elsewhere. They keep their order, and a stand-in XGBoost says what drives them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.errors import InputError
from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from scoring.risk.boosting import (
    EncodedRows,
    Hyperparameters,
    downsampled,
    encoding_for,
    grow,
    importance,
)
from scoring.risk.calibration import Calibration
from scoring.risk.model import RiskModel, ValidatedModel
from scoring.risk.plain_model import BoostedModel
from scoring.risk.split import Split
from scoring.settings.analysis import ModelSettings

EDGE = 1e-4
STAND_IN_ROWS = 50_000


@dataclass(frozen=True)
class ScoreScale:
    """Puts scores on a scale like log odds, in strictly the same order."""

    probabilities: bool
    center: float
    spread: float

    @classmethod
    def learn(cls, scores: FloatArray) -> Self:
        probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
        return cls(probabilities, float(np.median(scores)), float(3 * scores.std()) or 1.0)

    def margin(self, scores: FloatArray) -> FloatArray:
        if not self.probabilities:
            return np.arcsinh((scores - self.center) / self.spread)
        inside = np.clip(scores, EDGE, 1 - EDGE)
        return np.asarray(logit(inside) + np.arcsinh(scores - inside))


class GivenModel(RiskModel, frozen=True, tag="given"):
    scale: ScoreScale
    calibration: Calibration
    stand_in: BoostedModel

    def risk(self, table: PatientTable) -> FloatArray:
        return self.calibration.risk(self.scale.margin(_scores(table)))

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        return self.stand_in.contributions(table)

    def unseen(self, table: PatientTable) -> dict[str, int]:
        return {}


def train_given(
    table: PatientTable, split: Split, features: Sequence[Feature], settings: ModelSettings
) -> ValidatedModel:
    scores = _scores(table)
    scale = ScoreScale.learn(scores[split.training])
    margin = scale.margin(scores)
    calibration = Calibration.learn(margin[split.training], table.outcome[split.training])
    risk = calibration.risk(margin)
    stand_in, shares = _stand_in(table, split, split.training, features, risk, settings)

    def regrow(names: Collection[str], rows: IntArray) -> BoostedModel:
        named = [feature for feature in features if feature.name in names]
        return _stand_in(table, split, rows, named or features, risk, settings)[0]

    return ValidatedModel(
        f"The scores in “{table.layout.columns.risk}”, in their own order, calibrated to this "
        "table's outcomes. Top features come from an XGBoost that imitates them.",
        shares,
        np.where(table.labelled, risk, np.nan),
        lambda: GivenModel(scale, calibration, stand_in),
        regrow,
    )


def _stand_in(
    table: PatientTable,
    split: Split,
    rows: IntArray,
    features: Sequence[Feature],
    risk: FloatArray,
    settings: ModelSettings,
) -> tuple[BoostedModel, dict[str, float]]:
    rows = downsampled(rows, table)[:STAND_IN_ROWS]
    encoding = encoding_for(features, table, split)
    start = float(logit(risk[rows].mean()))
    examples = EncodedRows.of(table, split, encoding, rows)
    examples = replace(examples, target=risk[rows], start=np.full(len(rows), start))
    # Every tree sees every column, or those that only resemble the scores' inputs get the credit.
    grown = grow(examples, Hyperparameters(4, 0.15, settings.seed, 100, column_share=1))
    return BoostedModel(grown.forest, Calibration(1.0, start)), importance([grown])


def _scores(table: PatientTable) -> FloatArray:
    scores = table.given_risk if "given_risk" in table.keys else np.full(len(table), np.nan)
    if blank := int((~np.isfinite(scores)).sum()):
        raise InputError(f"Each row needs a score in the risk column, and {blank:,} have none.")
    return scores
