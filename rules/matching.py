"""Which rules fit which patients, whatever the marks."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
from pyroaring import BitMap, FrozenBitMap

from asthma_portal.arrays import FloatArray, IntArray
from rules.reasons import Reason
from rules.rule_set import RuleSet, bitmap

EXPLAINED_SHARE = 0.5


class Matches:
    """Some patients against a rule set. A patient is known by their row in `values`.

    A rule *explains* a patient if it fits, and its expected rate covers at least half the
    distance from the base rate to the patient's risk.
    """

    def __init__(self, rule_set: RuleSet, values: pd.DataFrame, risk: FloatArray) -> None:
        self.rule_set = rule_set
        self.risk = risk
        self._values = {name: values[name].to_numpy(object) for name in rule_set.binning.items_of}
        self._membership = rule_set.binning.membership(values)
        self._patterns: dict[tuple[int, bytes], FrozenBitMap] = {}

    def __len__(self) -> int:
        return len(self.risk)

    def value(self, row: int, feature: str) -> object:
        return self._values[feature][row]

    def fitting(self, row: int) -> BitMap:
        """All rules, less those that hold an item which the patient lacks."""
        lacks = ~self._membership[:, row]
        ruled_out = (self._ruled_out(span.start, lacks[span].tobytes()) for span in self._spans)
        return BitMap().union(*ruled_out).flip(0, len(self.rule_set))

    def among_explaining(self, row: int, rules: BitMap) -> BitMap:
        """Those of these rules whose rate is high enough for the patient."""
        high_enough = rules.copy()
        high_enough.remove_range(int(self._too_weak_from[row]), len(self.rule_set))
        return high_enough

    def explained_by(self, row: int, reasons: Iterable[Reason]) -> bool:
        return any(reason.expected_rate >= self._enough[row] for reason in reasons)

    @cached_property
    def explaining(self) -> list[BitMap]:
        """By patient. Kept, so that a recount under other marks is one intersection a patient."""
        return [self.among_explaining(row, self.fitting(row)) for row in range(len(self))]

    @cached_property
    def with_item(self) -> list[FrozenBitMap]:
        """The patients who fit each item."""
        return [bitmap(np.flatnonzero(fits)) for fits in self._membership]

    def patients_fitting(self, rule: int) -> FrozenBitMap:
        return FrozenBitMap.intersection(*(self.with_item[i] for i in self.rule_set.items_in(rule)))

    def _ruled_out(self, first: int, lacks: bytes) -> FrozenBitMap:
        """The rules that one feature rules out. Most patients share a few such patterns."""
        if (first, lacks) not in self._patterns:
            items = [item for item, lacking in enumerate(lacks, start=first) if lacking]
            self._patterns[first, lacks] = self.rule_set.with_any(items)
        return self._patterns[first, lacks]

    @cached_property
    def _spans(self) -> list[slice]:
        numbers = self.rule_set.binning.items_of.values()
        return [slice(items[0], items[-1] + 1) for items in numbers if items]

    @cached_property
    def _enough(self) -> FloatArray:
        base_rate = self.rule_set.binning.base.rate
        return base_rate + EXPLAINED_SHARE * (self.risk - base_rate)

    @cached_property
    def _too_weak_from(self) -> IntArray:
        return np.searchsorted(-self.rule_set.expected_rate, -self._enough, side="right")
