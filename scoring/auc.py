"""The area under the ROC curve, with its uncertainty (DeLong et al., Biometrics 1988)."""

from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import BoolArray, FloatArray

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


def placements(outcome: BoolArray, risk: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each case, and for each control, the share of its pairs that the risks order rightly."""
    cases, controls = risk[outcome], risk[~outcome]
    return _share_below(cases, controls), 1 - _share_below(controls, cases)


def standard_error(cases: FloatArray, controls: FloatArray) -> float:
    """Of an AUC from its placements, or of a difference in AUC from the difference in theirs."""
    return float(np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls)))


def _share_below(values: FloatArray, others: FloatArray) -> FloatArray:
    """Ties count half."""
    others = np.sort(others)
    places = np.searchsorted(others, values) + np.searchsorted(others, values, side="right")
    return places / (2 * len(others))
