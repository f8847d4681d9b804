"""How far new patients' values have moved from those that a release was made with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.features import Feature, Kind, category_key
from cohorts.patient_table import PatientTable
from rules.sentences import label

NOTABLE = 0.1
DECILES = np.linspace(0.1, 0.9, 9)


@dataclass(frozen=True)
class Shift:
    """`index` is the population stability index; `before` and `now` sum the values up in words."""

    label: str
    index: float
    before: str
    now: str


def notable_shifts(before: PatientTable, now: PatientTable) -> list[Shift]:
    """The features whose index reaches NOTABLE, largest first."""
    shifts = []
    for feature in before.layout.features:
        old, new = before.values[feature.name], now.values[feature.name]
        index = stability_index(*_tallies(feature, old, new))
        if index >= NOTABLE:
            name = label(feature.name, feature.wording)
            shifts.append(Shift(name, round(index, 2), *_summaries(feature, old, new)))
    return sorted(shifts, key=lambda shift: -shift.index)


def stability_index(before: FloatArray, now: FloatArray) -> float:
    """The population stability index of two tallies, less what chance alone would give.

    Half a patient is added to each group, so that an empty one counts as rare.
    """
    used = (before + now) > 0
    old, new = ((tally[used] + 0.5) / (tally[used] + 0.5).sum() for tally in (before, now))
    chance = (used.sum() - 1) * (1 / before.sum() + 1 / now.sum())
    return max(0.0, float(((new - old) * np.log(new / old)).sum() - chance))


def _tallies(feature: Feature, old: pd.Series, new: pd.Series) -> tuple[FloatArray, FloatArray]:
    """Patients in each category, or in each of the old deciles. Blanks are a group too."""
    if feature.kind is Kind.CATEGORY:
        before, now = _by_category(old).align(_by_category(new), fill_value=0)
        groups = before.to_numpy(), now.to_numpy()
    else:
        known = old.dropna().to_numpy()
        cuts = np.unique(np.quantile(known, DECILES, method="lower")) if len(known) else known
        groups = _by_range(old, cuts), _by_range(new, cuts)
    return np.append(groups[0], old.isna().sum()), np.append(groups[1], new.isna().sum())


def _by_category(values: pd.Series) -> pd.Series:
    return values.value_counts().groupby(category_key).sum()


def _by_range(values: pd.Series, cuts: FloatArray) -> FloatArray:
    groups = np.searchsorted(cuts, values.dropna().to_numpy())
    return np.bincount(groups, minlength=len(cuts) + 1).astype(float)


def _summaries(feature: Feature, old: pd.Series, new: pd.Series) -> list[str]:
    if feature.kind is Kind.NUMBER:
        return [_with_blanks(f"mean {_rounded(each.mean())}", each) for each in (old, new)]
    before, now = (_by_category(each) / len(each) for each in (old, new))
    moved = now.sub(before, fill_value=0).abs().idxmax()
    return [
        _with_blanks(f"{shares.get(moved, 0):.0%} “{moved}”", each)
        for shares, each in ((before, old), (now, new))
    ]


def _rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def _with_blanks(summary: str, values: pd.Series) -> str:
    blank = values.isna().mean()
    if blank == 1:
        return "all blank"
    return f"{summary}; {blank:.0%} blank" if blank >= 0.005 else summary
