"""How well the risks sort and foretell outcomes. Arrays are of the test rows, best rank first."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from scoring.stats.auc import Estimate, auc_by_patient
from scoring.stats.shares import Share

FALSE_POSITIVE_RATES = (
    *(0, 0.005, 0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25),
    *(0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1),
)
CAPACITY_PERCENTS = (1, 2, 3, 5, 7, 10, 15, 20, 25, 30)
FINE_BANDS = (0, 2, 5, 10, 20, 30, 50, 75, 100)
COARSE_BANDS = (0, 10, 25, 50, 100)
EVENTS_FOR_FINE_BANDS = 100


@dataclass(frozen=True)
class Cutoff:
    """What flagging the top of the ranking gives."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def at(cls, flagged: int, outcome: BoolArray) -> Self:
        found, missed = int(outcome[:flagged].sum()), int(outcome[flagged:].sum())
        return cls(found, flagged - found, missed, len(outcome) - flagged - missed)

    @property
    def flagged(self) -> Share:
        return Share(self.ppv.of, self.ppv.of + self.npv.of)

    @property
    def sensitivity(self) -> Share:
        return Share(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def specificity(self) -> Share:
        return Share(self.true_negatives, self.true_negatives + self.false_positives)

    @property
    def ppv(self) -> Share:
        return Share(self.true_positives, self.true_positives + self.false_positives)

    @property
    def npv(self) -> Share:
        return Share(self.true_negatives, self.true_negatives + self.false_negatives)

    @property
    def accuracy(self) -> Share:
        return Share(self.true_positives + self.true_negatives, self.flagged.of)


@dataclass(frozen=True)
class Discrimination:
    """An AUC and its ROC curve.

    `roc` pairs false positive rates with sensitivities; it is empty where `auc` is None.
    """

    auc: Estimate | None
    roc: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, outcome: BoolArray, score: FloatArray, patient: IntArray | None = None) -> Self:
        """Measure a score. Without `patient`, each row is another patient's."""
        auc = auc_by_patient(outcome, score, np.arange(len(score)) if patient is None else patient)
        return cls(auc, _roc(outcome, score) if auc else ())


@dataclass(frozen=True)
class RiskBand:
    """The rows between two percentages of the ranking, counted from the top."""

    start: int
    stop: int
    mean_risk: float
    observed: Share


def risk_bands(outcome: BoolArray, risk: FloatArray) -> tuple[RiskBand, ...]:
    """Split the ranking into bands, narrow at the top, where the patients who get care are."""
    edges = FINE_BANDS if outcome.sum() >= EVENTS_FOR_FINE_BANDS else COARSE_BANDS
    bands = []
    for start, stop in pairwise(edges):
        rows = slice(len(risk) * start // 100, len(risk) * stop // 100)
        if len(risk[rows]):
            bands.append(
                RiskBand(start, stop, float(risk[rows].mean()), Share.among(outcome[rows]))
            )
    return tuple(bands)


def yields(outcome: BoolArray) -> dict[int, Cutoff]:
    """What flagging gives, by the percentage of patients that a program has room for."""
    places = {percent: len(outcome) * percent // 100 for percent in CAPACITY_PERCENTS}
    return {percent: Cutoff.at(taken, outcome) for percent, taken in places.items() if taken}


def _roc(outcome: BoolArray, score: FloatArray) -> tuple[tuple[float, float], ...]:
    """Sample the ROC curve. Tied scores make one straight stretch, as ties count half in an AUC."""
    _, level = np.unique(-score, return_inverse=True)
    others, events = (
        np.append(0, np.bincount(level, rows).cumsum() / rows.sum()) for rows in (~outcome, outcome)
    )
    found = np.interp(FALSE_POSITIVE_RATES, others, events).round(4).tolist()
    return tuple(zip(FALSE_POSITIVE_RATES, found, strict=True))
