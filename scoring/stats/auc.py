"""The area under the ROC curve, with its uncertainty (DeLong et al., Biometrics 1988)."""

from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray, IntArray

Z_95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float


def auc_interval(outcome: BoolArray, risk: FloatArray) -> Estimate | None:
    """AUC with a 95% DeLong interval; None unless each outcome value has two rows."""
    if min(outcome.sum(), (~outcome).sum()) < 2:
        return None
    cases, controls = placements(outcome, risk)
    auc, margin = float(cases.mean()), Z_95 * standard_error(cases, controls)
    return Estimate(auc, max(0.0, auc - margin), min(1.0, auc + margin))


def auc_by_patient(outcome: BoolArray, risk: FloatArray, patient: IntArray) -> Estimate | None:
    """As `auc_interval`, but a patient's several rows are not taken for independent ones."""
    gain = auc_gain(outcome, risk, np.zeros(len(risk)), patient)
    return gain and Estimate(0.5 + gain.value, max(0.0, 0.5 + gain.low), min(1.0, 0.5 + gain.high))


def auc_gain(
    outcome: BoolArray, new: FloatArray, old: FloatArray, patient: IntArray
) -> Estimate | None:
    """The paired difference in AUC, with a 95% interval that allows for a patient's several rows.

    `patient` numbers each row's patient from 0. The variance is Obuchowski's (Biometrics 1997).
    """
    if min(outcome.sum(), (~outcome).sum()) < 2:
        return None
    pairs = zip(placements(outcome, new), placements(outcome, old), strict=True)
    cases, controls = (after - before for after, before in pairs)
    gain, influence = float(cases.mean()), np.empty(len(outcome))
    for rows, own in ((outcome, cases), (~outcome, controls)):
        influence[rows] = (own - gain) / np.sqrt(len(own) * (len(own) - 1))
    margin = Z_95 * float(np.linalg.norm(np.bincount(patient, influence)))
    return Estimate(gain, gain - margin, gain + margin)


def beats_chance(auc: Estimate | None) -> bool:
    """Whether a cross-validated AUC beats 0.5 with its interval widened by half, for the search."""
    return auc is not None and auc.value - 1.5 * (auc.value - auc.low) > 0.5


def placements(outcome: BoolArray, risk: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each case, and for each control, the share of its pairs that the risks order rightly."""
    cases, controls = risk[outcome], risk[~outcome]
    return _share_below(cases, controls), 1 - _share_below(controls, cases)


def standard_error(cases: FloatArray, controls: FloatArray) -> float:
    """The standard error of an AUC, from its placements."""
    return float(np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls)))


def _share_below(values: FloatArray, others: FloatArray) -> FloatArray:
    """For each value, the share of `others` below it. Ties count half."""
    others = np.sort(others)
    places = np.searchsorted(others, values) + np.searchsorted(others, values, side="right")
    return places / (2 * len(others))
