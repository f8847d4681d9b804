"""A synthetic table with the shape of the one in Luo et al. 2020, for timing only."""

import numpy as np
import pandas as pd

from cohorts.columns import Columns
from cohorts.patient_table import PatientTable
from cohorts.tables import from_frame

ROWS = 334_564
YEARS = 17
CAUSES = 6
COUNTS, MEASURES, FLAGS = 80, 24, 34
OUTCOME_RATE = 0.036
COLUMNS = Columns(
    id="patient_id",
    outcome="hospital_visit",
    period="year",
    age="age",
    protected=("race",),
    subgroup=("race",),
)


def paper_frame(rows: int = ROWS, seed: int = 0) -> pd.DataFrame:
    """142 features that reflect a few hidden causes. The last year's 19,680 rows are current."""
    rng = np.random.default_rng(seed)
    patient, visit = np.divmod(np.arange(rows), 2)
    causes = 0.7 * (rng.normal(size=(CAUSES, rows))[:, patient] + rng.normal(size=(CAUSES, rows)))

    def trait() -> np.ndarray:
        """Standard normal, and driven in part by two of the causes."""
        weights = rng.uniform(0.05, 0.6, 2)
        shared = weights @ causes[rng.choice(CAUSES, 2, replace=False)]
        return np.asarray(shared + np.sqrt(1 - weights @ weights) * rng.normal(size=rows))

    year = (patient + visit) % YEARS
    columns = {
        "patient_id": np.char.add("P", patient.astype(str)),
        "year": 2008 + year,
        "age": rng.integers(0, 90, rows)[patient] + visit,
        "sex": rng.choice(["Female", "Male"], rows)[patient],
        "race": rng.choice(list("ABCDE"), rows, p=[0.7, 0.15, 0.08, 0.05, 0.02])[patient],
        "insurance": np.array(["Private", "Public", "Self-paid"])[np.digitize(trait(), [0.4, 1.4])],
    }
    for number in range(COUNTS):
        columns[f"kind_{number}_visits"] = rng.poisson(np.exp(rng.uniform(-3, 1) + 0.8 * trait()))
    for number in range(MEASURES):
        known = rng.random(rows) > rng.uniform(0, 0.5)
        columns[f"measure_{number}"] = np.where(known, (60 + 12 * trait()).round(1), np.nan)
    for number in range(FLAGS):
        columns[f"condition_{number}"] = (trait() > rng.uniform(0.5, 2)).astype(int)

    liability = np.array([1.3, 0.9, 0.4, 0.2, 0, 0]) @ causes + rng.logistic(size=rows)
    outcome = pd.Series(liability > np.quantile(liability, 1 - OUTCOME_RATE), dtype="Int64")
    return pd.DataFrame(columns).assign(hospital_visit=outcome.mask(year == YEARS - 1))


def paper_table(rows: int = ROWS, seed: int = 0) -> PatientTable:
    return from_frame(paper_frame(rows, seed), COLUMNS)
