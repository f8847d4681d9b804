"""Which rules fit which patients, whatever the marks."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from operator import sub
from typing import Any

import numpy as np
import pandas as pd
from pyroaring import BitMap, FrozenBitMap

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.caching import cached, cached_property
from rules.reasons import Reason
from rules.rule_set import RuleSet, bitmap

EXPLAINED_SHARE = 0.5
CREDIBLE_TIMES_RISK = 2
PATIENTS_KEPT = 4_000


@dataclass(frozen=True, eq=False)
class Drivers:
    """What drives some patients' risks.

    `weights` is patients by features: how far each value raises the log odds. `same_fact` is
    features by features.
    """

    weights: pd.DataFrame
    same_fact: pd.DataFrame


class Matches:
    """Patients matched against a rule set, each known by their row in `values`.

    It holds all that picking reasons may know of a patient.

    A rule *explains* a patient if it fits, and its expected rate covers at least half the
    distance from the base rate to the patient's risk.
    """

    def __init__(
        self,
        rule_set: RuleSet,
        values: pd.DataFrame,
        risk: FloatArray,
        drivers: Callable[[], Drivers],
        bounds: pd.DataFrame | None = None,
    ) -> None:
        """`drivers` waits until reasons are picked. `bounds` are matched to `values` by index."""
        self.rule_set = rule_set
        self.risk = risk
        self._values, self._drivers = values, drivers
        self._bounds = pd.DataFrame() if bounds is None else bounds.reindex(values.index)
        self._membership = rule_set.binning.membership(values, self._bounds)
        self._features = list(rule_set.binning.items_of)
        self._with_items, self._with_features = _unions_of(rule_set)
        self._fitting: dict[int, BitMap] = {}
        self._columns: dict[str, Any] = {}

    def __len__(self) -> int:
        return len(self.risk)

    def value(self, row: int, feature: str) -> object:
        if feature in self._bounds and isinstance(bound := self._bounds[feature].iloc[row], str):
            return bound
        if feature not in self._columns:
            self._columns[feature] = self._values[feature].to_numpy(object)
        return self._columns[feature][row]

    def fitting(self, row: int) -> BitMap:
        """The rules that fit. The first few thousand answers are kept, so never change one."""
        if (rules := self._fitting.get(row)) is None:
            rules = self._not_ruled_out(row)
            if len(self._fitting) < PATIENTS_KEPT:
                self._fitting[row] = rules
        return rules

    def among_explaining(self, row: int, rules: BitMap) -> BitMap:
        """Those of these rules whose rate is high enough for the patient."""
        high_enough = rules.copy()
        high_enough.remove_range(int(self._too_weak_from[row]), len(self.rule_set))
        return high_enough

    def among_credible(self, row: int, rules: BitMap) -> BitMap:
        """Those of these rules whose rate is not far above the patient's own risk."""
        low_enough = rules.copy()
        low_enough.remove_range(0, int(self._credible_from[row]))
        return low_enough

    def without(self, rules: BitMap, features: BoolArray) -> BitMap:
        """Those of these rules that hold none of these features of the binning."""
        return reduce(sub, self._with_features.parts(features), rules)

    def understated(self, row: int) -> BoolArray:
        """By item, whether the patient also fits a narrower one: "5 or more" beside "1 or more"."""
        return np.asarray(self._narrower[:, self._membership[:, row]].any(axis=1))

    @cached_property
    def drivers(self) -> Drivers:
        return self._drivers()

    @cached_property
    def weights(self) -> FloatArray:
        """Patients by the binning's features."""
        return self.drivers.weights.reindex(columns=self._features, fill_value=0.0).to_numpy()

    @cached_property
    def same_fact(self) -> BoolArray:
        """For each pair of the binning's features, whether they state one fact."""
        return self.drivers.same_fact.loc[self._features, self._features].to_numpy()

    def weight(self, row: int, feature: str) -> float:
        return float(self.weights[row, self._features.index(feature)])

    def explained_by(self, row: int, reasons: Iterable[Reason]) -> bool:
        return any(reason.expected_rate >= self._enough[row] for reason in reasons)

    @cached_property
    def explaining(self) -> list[BitMap]:
        """Each patient's explaining rules. Kept, so a recount is one intersection a patient."""
        return [self.among_explaining(row, self._not_ruled_out(row)) for row in range(len(self))]

    @cached_property
    def with_item(self) -> list[FrozenBitMap]:
        """The patients who fit each item."""
        return [bitmap(np.flatnonzero(fits)) for fits in self._membership]

    def patients_fitting(self, rule: int) -> FrozenBitMap:
        return FrozenBitMap.intersection(*(self.with_item[i] for i in self.rule_set.items_in(rule)))

    def _not_ruled_out(self, row: int) -> BitMap:
        rules = BitMap().union(*self._with_items.parts(~self._membership[:, row]))
        rules.flip_inplace(0, len(self.rule_set))
        return rules

    @cached_property
    def _narrower(self) -> BoolArray:
        """Items by items: whether the second is of the first's feature, and has fewer rows."""
        binning = self.rule_set.binning
        feature = np.array([item.feature for item in binning.items])
        matched = np.array([counts.matched for counts in binning.counts])
        return np.asarray((feature[:, None] == feature) & (matched[:, None] > matched))

    @cached_property
    def _credible_from(self) -> IntArray:
        return np.searchsorted(-self.rule_set.expected_rate, -CREDIBLE_TIMES_RISK * self.risk)

    @cached_property
    def _enough(self) -> FloatArray:
        base_rate = self.rule_set.binning.base.rate
        return base_rate + EXPLAINED_SHARE * (self.risk - base_rate)

    @cached_property
    def _too_weak_from(self) -> IntArray:
        return np.searchsorted(-self.rule_set.expected_rate, -self._enough, side="right")


class _Unions(dict[tuple[int, int], FrozenBitMap]):
    """Unions of some bitmaps, keyed by the nth eight of them and a bit for each that is taken.

    Most patients share a few such patterns, so each is worked out when it is first met.
    """

    def __init__(self, bitmaps: list[FrozenBitMap]) -> None:
        self._bitmaps = bitmaps

    def parts(self, taken: BoolArray) -> Iterable[FrozenBitMap]:
        """A few bitmaps that together hold all that the taken ones do."""
        patterns = np.packbits(taken, bitorder="little").tolist()
        return map(self.__getitem__, enumerate(patterns))

    def __missing__(self, key: tuple[int, int]) -> FrozenBitMap:
        nth, pattern = key
        taken = (self._bitmaps[8 * nth + bit] for bit in range(8) if pattern >> bit & 1)
        self[key] = FrozenBitMap(BitMap().union(*taken))
        return self[key]


@cached(2)
def _unions_of(rule_set: RuleSet) -> tuple[_Unions, _Unions]:
    """By item and by feature. All matches share them, so that one patient's page finds most."""
    return _Unions(rule_set.with_item), _Unions(list(rule_set.with_feature.values()))
