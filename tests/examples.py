"""A small synthetic asthma program, with causes that a test can name."""

from functools import cache

import numpy as np
import pandas as pd

from cohorts.columns import Columns
from cohorts.tables import from_frame

YEARS = (2021, 2022, 2023, 2024)
COLUMNS = Columns(
    id="patient_id",
    outcome="hospital_visit",
    period="year",
    age="age",
    detail=("name", "clinic"),
    protected=("race",),
    subgroup=("race", "insurance"),
)


def example_frame(rows=4_000, seed=0):
    """A quarter of the rows in each year. The last year's outcomes are not known yet."""
    rng = np.random.default_rng(seed)
    patient, year = np.divmod(np.arange(rows), len(YEARS))
    severity = rng.normal(size=rows)
    frame = pd.DataFrame(
        {
            "patient_id": [f"{number:05}" for number in patient],
            "year": np.array(YEARS)[year],
            "name": [f"Synthetic Patient {number:05}" for number in patient],
            "clinic": np.array(["North", "South", "East"])[patient % 3],
            "age": rng.integers(1, 85, rows)[patient] + year,
            "race": rng.choice(["White", "Black", "Asian"], rows, p=[0.7, 0.2, 0.1])[patient],
            "insurance": rng.choice(["Private", "Public", "Self-paid"], rows, p=[0.6, 0.3, 0.1]),
            "smoker": (rng.random(rows) < 0.2).astype(int),
            "ed_visits": rng.poisson(0.5 * np.exp(0.8 * severity)),
            "steroid_courses": rng.poisson(0.8 * np.exp(0.6 * severity)),
            "missed_appointments": rng.poisson(0.6, rows),
            "oxygen_saturation": np.minimum(100, rng.normal(95 - severity, 1.5)).round(1),
            "bmi": rng.normal(27, 5, rows).round(1),
        }
    )
    log_odds = (
        -3.6
        + 0.6 * frame["ed_visits"].clip(upper=5)
        + 0.35 * frame["steroid_courses"].clip(upper=5)
        + 0.4 * frame["missed_appointments"]
        + 0.8 * frame["smoker"]
        + 0.7 * (frame["insurance"] == "Self-paid")
        + 0.8 * (frame["oxygen_saturation"] <= 93)
        + 0.7 * (frame["age"] < 6)
    )
    outcome = (rng.logistic(size=rows) < log_odds).astype("Int64")
    frame["oxygen_saturation"] = frame["oxygen_saturation"].mask(rng.random(rows) < 0.1)
    return frame.assign(hospital_visit=outcome.mask(frame["year"] == YEARS[-1]))


@cache
def example_table(rows=4_000, seed=0):
    return from_frame(example_frame(rows, seed), COLUMNS)


@cache
def example_findings():
    from scoring.analysis.stages import analyze
    from scoring.settings.analysis import Settings

    return analyze(example_table(), Settings())
