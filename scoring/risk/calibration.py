"""Margins into risks that come true (Platt 1999)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from asthma_portal.arrays import BoolArray, FloatArray

LEAST_SLOPE = 1e-3


@dataclass(frozen=True)
class Calibration:
    """A logistic map from margin to risk. Its slope is positive, so it keeps patients' order."""

    slope: float
    intercept: float

    @classmethod
    def learn(cls, margin: FloatArray, outcome: BoolArray) -> Self:
        """Logistic regression on Platt's softened targets, which keep a few events finite."""
        events, others = int(outcome.sum()), int((~outcome).sum())
        target = np.where(outcome, (events + 1) / (events + 2), 1 / (others + 2))
        center, base = float(margin.mean()), float(logit(target.mean()))
        slope, intercept = _logistic(margin - center, target, base)
        if slope < LEAST_SLOPE:
            slope, intercept = LEAST_SLOPE, base
        return cls(slope, intercept - slope * center)

    def risk(self, margin: FloatArray) -> FloatArray:
        return np.asarray(expit(self.slope * margin.astype(float) + self.intercept))


def _logistic(margin: FloatArray, target: FloatArray, base: float) -> tuple[float, float]:
    """Slope and intercept by Newton's method, with steps held short so that it cannot diverge."""
    design = np.stack([margin, np.ones(len(margin))])
    weights = np.array([0.0, base])
    for _ in range(100):
        risk = expit(weights @ design)
        curvature = (design * risk * (1 - risk)) @ design.T + 1e-9 * np.eye(2)
        step = np.linalg.solve(curvature, design @ (target - risk))
        shift = np.sqrt(np.mean((step @ design) ** 2))
        weights += step / max(1.0, shift)
        if shift < 1e-7:
            break
    return float(weights[0]), float(weights[1])
