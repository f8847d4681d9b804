"""Visits avoided, from two groups compared as they were drawn."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from asthma_portal.arrays import BoolArray, FloatArray
from scoring.stats.auc import Estimate

FEWEST_PATIENTS, FEWEST_VISITS = 20, 20
WEAKEST_F = 10
"""Below this F statistic an instrument is weak (Staiger and Stock, Econometrica 1997)."""


@dataclass(frozen=True, eq=False)
class DrawnPatients:
    """A row for each patient in the draw.

    `visits` fell in the `years` that they were followed. `years_enrolled` is the part of those
    that came after they first enrolled.
    """

    offered: BoolArray
    risk: FloatArray
    years: FloatArray
    visits: FloatArray
    years_enrolled: FloatArray


@dataclass(frozen=True)
class VisitsAvoided:
    """Per 100 patients a year. `per_enrolled` is None if the draw barely changed who enrolled."""

    per_offered: Estimate
    per_enrolled: Estimate | None

    @property
    def is_beyond_chance(self) -> bool:
        return self.per_offered.low > 0 or self.per_offered.high < 0


def visits_avoided(patients: DrawnPatients) -> VisitsAvoided | None:
    """Compare the groups' visit rates, at equal risk. None with too few patients or visits.

    Each patient's rate is regressed on their group and risk, weighted by their follow-up. The
    HC3 sandwich variance assumes nothing about the spread of counts. The effect of enrolling is
    that of the offer over the difference that it made to time enrolled (two-stage least squares).
    """
    followed = patients.years > 0
    offered, years = patients.offered[followed], patients.years[followed]
    if min(offered.sum(), (~offered).sum()) < FEWEST_PATIENTS:
        return None
    if patients.visits.sum() < FEWEST_VISITS:
        return None
    design = np.c_[offered, np.ones(len(years)), patients.risk[followed]]
    totals = np.c_[-100 * patients.visits, patients.years_enrolled][followed]
    gaps, covariance = _first_coefficients(design, totals / years[:, None], years)
    quantile = float(stdtrit(len(years) - design.shape[1], 0.975))
    avoided, margin = float(gaps[0]), quantile * math.sqrt(covariance[0, 0])
    per_offered = Estimate(avoided, avoided - margin, avoided + margin)
    is_strong = gaps[1] > math.sqrt(WEAKEST_F * covariance[1, 1])
    return VisitsAvoided(per_offered, _ratio(gaps, covariance, quantile) if is_strong else None)


def _first_coefficients(
    design: FloatArray, outcomes: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Each outcome's weighted least-squares coefficient on column 0, and their HC3 covariance."""
    root = np.sqrt(weights)[:, None]
    design, outcomes = design * root, outcomes * root
    inverse = np.linalg.pinv(design)
    coefficients = inverse @ outcomes
    leverage = np.einsum("ij,ji->i", design, inverse)
    scale = inverse[0] / np.maximum(1 - leverage, 1e-9)
    influence = (outcomes - design @ coefficients) * scale[:, None]
    return coefficients[0], influence.T @ influence


def _ratio(gaps: FloatArray, covariance: FloatArray, quantile: float) -> Estimate:
    """The first gap over the second, with Fieller's interval, which is Anderson and Rubin's."""
    (c, b), (_, a) = (np.outer(gaps, gaps) - quantile**2 * covariance).tolist()
    root = math.sqrt(max(b * b - a * c, 0))
    return Estimate(float(gaps[0] / gaps[1]), (b - root) / a, (b + root) / a)
