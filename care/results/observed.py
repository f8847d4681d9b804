"""Predicted against observed: a past ranking beside the outcomes that have since arrived."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cohorts.patient_table import UNKNOWN, PatientTable
from scoring.stats.shares import wilson_interval
from scoring.worklist.ranking import Ranking

TOP_PERCENT, NEXT_PERCENT = 3, 20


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
    names, ends = zip(*_band_ends(ranking), strict=True)
    groups = (patients.iloc[start:end] for start, end in zip([0, *ends], ends, strict=False))
    bands = (_band(name, group) for name, group in zip(names, groups, strict=True))
    return [band for band in bands if band]


def _band_ends(ranking: Ranking) -> list[tuple[str, int]]:
    """Each band's name and last rank. No band holds both flagged and unflagged patients."""
    size, flagged = len(ranking), ranking.flagged
    top, eligible = size * TOP_PERCENT // 100, size - ranking.excluded
    lowest = flagged + size * NEXT_PERCENT // 100
    first = [(f"Top {TOP_PERCENT}%", top), ("Rest of the flagged", flagged)]
    rest = [
        (f"Next {NEXT_PERCENT}%", lowest),
        (f"Lowest {1 - (lowest + ranking.excluded) / size:.0%}", eligible),
    ]
    return [
        *(first if top < flagged else [("Flagged", flagged)]),
        *(rest if lowest < eligible else [("Not flagged", eligible)]),
        ("Excluded", size),
    ]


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
