"""Synthetic sites whose outcomes have known causes, to see when each technique helps."""

import numpy as np
import pandas as pd

from cohorts.columns import Columns
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame
from scoring.risk.model import RiskModel
from scoring.stats.auc import placements

COLUMNS = Columns(id="id", outcome="outcome", subgroup=("language", "payer"))
MEASURES = 20
WEIGHTS = np.array([0.8, 0.6, 0.5, 0.4, 0.3, 0.2])
SUBGROUP = "language=B"


def site_frame(
    rows: int, seed: int, *, subgroup_drift: float = 0, site_drift: float = 0
) -> pd.DataFrame:
    """A row per patient, about 12% with the outcome; 12% speak language B.

    Six measures and the payer cause the outcome. A drift, from 0 to 1, is how much of the measures'
    effect passes to six others: for the speakers of B, or for the whole site.
    """
    rng = np.random.default_rng(seed)
    measures = rng.normal(size=(rows, MEASURES))
    language = rng.choice(["A", "B", "C"], rows, p=[0.78, 0.12, 0.1])
    payer = rng.choice(["Private", "Public", "Self-paid"], rows, p=[0.6, 0.3, 0.1])
    drift = np.maximum(site_drift, subgroup_drift * (language == "B"))
    usual, other = measures[:, :6] @ WEIGHTS, measures[:, 6:12] @ WEIGHTS
    log_odds = np.sqrt(1 - drift) * usual + np.sqrt(drift) * other + 0.7 * (payer == "Self-paid")
    frame = pd.DataFrame(50 + 10 * measures).round(2).add_prefix("measure_")
    return frame.assign(
        id=[f"P{seed}-{row}" for row in range(rows)],
        language=language,
        payer=payer,
        outcome=(rng.logistic(size=rows) < log_odds - 2.6).astype(int),
    )


def site_table(rows: int, seed: int, **drifts: float) -> PatientTable:
    return from_frame(site_frame(rows, seed, **drifts), COLUMNS)


def auc_of(model: RiskModel, table: PatientTable) -> float:
    return float(placements(table.outcome, model.risk(table))[0].mean())
