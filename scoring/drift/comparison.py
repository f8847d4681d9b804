"""One feature's values in two tables."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import pandas as pd

from asthma_portal.arrays import FloatArray, IntArray
from cohorts.features import Feature, Kind, category_key
from cohorts.patient_table import PatientTable
from rules.sentences import label

DECILES = np.linspace(0.1, 0.9, 9)
TOP = [0.95, 1]
DAYS_IN_A_UNIT = (1, 7, 30.44, 365.25)


@dataclass(frozen=True, eq=False)
class FeatureComparison:
    """`is_clock` marks a feature that time alone has moved, such as years since a diagnosis."""

    feature: Feature
    old: pd.Series
    new: pd.Series
    is_clock: bool = False

    @property
    def label(self) -> str:
        return label(self.feature.name, self.feature.wording)

    @property
    def is_number(self) -> bool:
        return self.feature.kind is Kind.NUMBER

    @cached_property
    def groups(self) -> tuple[IntArray, IntArray]:
        """Each old and each new row's category, or its old decile, from 1. A blank is 0."""
        if self.is_number:
            known = self.old.dropna().to_numpy()
            cuts = np.unique(np.quantile(known, DECILES, method="lower")) if len(known) else known
            return _deciles(self.old.to_numpy(), cuts), _deciles(self.new.to_numpy(), cuts)
        spelled = [*self.old.cat.categories, *self.new.cat.categories]
        group = pd.factorize(pd.Index(map(category_key, spelled)))[0] + 1
        of_old, of_new = np.split(group, [len(self.old.cat.categories)])
        return np.append(of_old, 0)[self.old.cat.codes], np.append(of_new, 0)[self.new.cat.codes]

    @property
    def tallies(self) -> tuple[IntArray, IntArray]:
        """The old and the new rows in each group."""
        old, new = self.groups
        size = max(old.max(initial=0), new.max(initial=0)) + 1
        return np.bincount(old, minlength=size), np.bincount(new, minlength=size)


def comparisons(old: PatientTable, new: PatientTable, days: int) -> list[FeatureComparison]:
    """For each feature that both tables have. The new one is `days` later.

    A clock is told from the patients in both tables or, with none, from the highest values.
    """
    earlier, later = (
        table.keys[["id"]].assign(row=range(len(table))).drop_duplicates("id", keep="last")
        for table in (old, new)
    )
    pairs = earlier.merge(later, on="id")[["row_x", "row_y"]].to_numpy().T

    def compare(feature: Feature) -> FeatureComparison:
        before, now = old.values[feature.name], new.values[feature.name]
        if feature.kind is not Kind.NUMBER or not days:
            return FeatureComparison(feature, before, now)
        if pairs.size:
            changes = now.to_numpy()[pairs[1]] - before.to_numpy()[pairs[0]]
        else:
            highest = [each.quantile(TOP, "lower").to_numpy() for each in (before, now)]
            changes = highest[1] - highest[0]
        return FeatureComparison(feature, before, now, _follows_the_calendar(changes, days))

    return [compare(feature) for feature in old.layout.features if feature.name in new.values]


def date_of(table: PatientTable) -> date | None:
    """The index date of the table's latest rows, if its periods have dates."""
    periods = table.layout.periods
    return periods[table.period.max()].end if periods and len(table) else None


def _deciles(values: FloatArray, cuts: FloatArray) -> IntArray:
    """For so few cuts, comparing with each is several times quicker than a search."""
    groups = (~np.isnan(values)).astype(np.int8)
    for cut in cuts:
        groups += values > cut
    return groups


def _follows_the_calendar(changes: FloatArray, days: int) -> bool:
    """Whether most patients' values moved by the time that passed, in some unit, as rounded."""
    changes = changes[~np.isnan(changes)]
    rounding = 1 if (changes % 1 == 0).all() else 0.11
    for passed in (days / unit for unit in DAYS_IN_A_UNIT):
        near = np.abs(changes - passed) < max(rounding, abs(passed) / 10)
        moved = np.count_nonzero(near & (changes * passed > 0))
        if moved > len(changes) / 2 and abs(changes[near].mean() / passed - 1) < 0.25:
            return True
    return False
