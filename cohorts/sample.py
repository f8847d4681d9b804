"""A synthetic table that shows the form an upload takes, and is large enough to analyze."""

from functools import cache

import numpy as np
import pandas as pd

from asthma_portal.spreadsheets import to_csv

PATIENTS = 2_000
YEARS = (2022, 2023, 2024, 2025)
DICTIONARY = [
    ("age", "age", "years", ""),
    ("sex", "sex", "", "F=female; M=male"),
    ("ed_visits", "ED visits in the past year", "", ""),
    ("steroid_courses", "oral steroid courses in the past year", "", ""),
    ("lowest_spo2", "lowest oxygen saturation", "%", ""),
    ("smoker", "smoking", "", "Yes=current smoker; No=not a smoker"),
]


@cache
def table() -> bytes:
    rng = np.random.default_rng(0)
    patient, year = np.divmod(np.arange(PATIENTS * len(YEARS)), len(YEARS))
    severity = rng.normal(size=PATIENTS)[patient] + rng.normal(scale=0.5, size=len(patient))
    smoker = (rng.random(PATIENTS) < 0.15)[patient]
    poor = pd.Series(rng.logistic(size=len(patient)) < -3.2 + 1.2 * severity + 0.8 * smoker)
    spo2 = pd.Series(rng.normal(95 - 1.5 * severity, 1.5)).clip(upper=100).round().astype("Int64")
    frame = pd.DataFrame(
        {
            "patient_id": [f"S{number:05}" for number in patient],
            "year": np.array(YEARS)[year],
            "name": [f"Synthetic Patient {number:05}" for number in patient],
            "age": rng.integers(18, 80, PATIENTS)[patient] + year,
            "sex": rng.choice(["F", "M"], PATIENTS)[patient],
            "smoker": np.where(smoker, "Yes", "No"),
            "ed_visits": rng.poisson(0.3 * np.exp(0.8 * severity)),
            "steroid_courses": rng.poisson(0.7 * np.exp(0.6 * severity)),
            "lowest_spo2": spo2.mask(rng.random(len(patient)) < 0.2),
            "hospital_visit_next_year": poor.astype("Int64").mask(year == len(YEARS) - 1),
        }
    )
    return frame.to_csv(index=False).encode()


def dictionary() -> bytes:
    return to_csv(["column", "label", "unit", "values"], DICTIONARY)
