"""Predicted against observed: a past ranking beside the outcomes that have since arrived."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohorts.patient_table import UNKNOWN, PatientTable
from scoring.stats.shares import wilson_interval
from scoring.worklist.ranking import FLAGGED_ONE_IN, Ranking

# Each band ends at this percentile of the ranking, counted from the top.
BANDS = {
    "Top 3%": 3,
    "Rest of the flagged": 100 // FLAGGED_ONE_IN,
    "Next 20%": 30,
    "Lowest 70%": 100,
}


@dataclass(frozen=True)
class Band:
    """Predicted and observed rates in one band of a ranking.

    Rates are among the `known` patients. `low` and `high` are a 95% Wilson interval.
    """

    name: str
    patients: int
    known: int
    with_outcome: int
    predicted: float
    observed: float
    low: float
    high: float


def compare(ranking: Ranking, later: PatientTable) -> list[Band]:
    """Compare risks with the outcomes that `later` knows for the scored period, by band.

    Without periods, only a patient's last row can be the one that was scored.
    """
    known = _keyed(later).drop_duplicates(["id", "period"], keep="last")
    outcome = _keyed(ranking.table)[["id", "period"]].merge(known, how="left")["outcome"]
    patients = pd.DataFrame({"risk": ranking.risk, "outcome": outcome.fillna(UNKNOWN)})
    ends = [len(ranking) * percentile // 100 for percentile in BANDS.values()]
    groups = (patients.iloc[start:end] for start, end in zip([0, *ends], ends, strict=False))
    bands = (_band(name, group) for name, group in zip(BANDS, groups, strict=True))
    return [band for band in bands if band]


def _keyed(table: PatientTable) -> pd.DataFrame:
    labels = np.array([period.label for period in table.layout.periods] or [""])
    return table.keys[["id", "outcome"]].assign(period=labels[table.period])


def _band(name: str, patients: pd.DataFrame) -> Band | None:
    known = patients[patients["outcome"] != UNKNOWN]
    if known.empty:
        return None
    events = int(known["outcome"].sum())
    observed = wilson_interval(events / len(known), len(known))
    rates = (known["risk"].mean(), observed.value, observed.low, observed.high)
    return Band(name, len(patients), len(known), events, *map(float, rates))
