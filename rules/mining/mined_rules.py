"""What a search returns, and pruning as a filter on it."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from rules.mining.ratios import ratio

COUNTS = ("with_outcome", "matched", "subset_with_outcome", "subset_matched")


@dataclass(frozen=True, eq=False)
class MinedRules:
    """The rules of a search, as one array entry per rule, in dictionary order of `members`.

    `members` has each rule's item numbers, ascending, then -1 as padding. The `subset_` counts are
    those of its most confident mined proper subset, or 0 if it has none: they keep its improvement
    as an exact ratio. `labels` names the items for `to_frame`.
    """

    members: IntArray
    with_outcome: IntArray
    matched: IntArray
    subset_with_outcome: IntArray
    subset_matched: IntArray
    labels: Sequence[Hashable] | None = None

    @classmethod
    def of(cls, rules: IntArray) -> Self:
        """Puts the rows of a search in order, overwriting them, and looks up their best subsets."""
        from rules.mining.ordering import in_order
        from rules.mining.subsets import best_subsets

        rules = in_order(rules)
        best = best_subsets(rules)
        return cls(rules[:, :-2].copy(), rules[:, -2].copy(), rules[:, -1].copy(), best[0], best[1])

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, chosen: BoolArray | IntArray | slice) -> Self:
        arrays = {name: getattr(self, name)[chosen] for name in ("members", *COUNTS)}
        return replace(self, **arrays)

    @property
    def confidence(self) -> FloatArray:
        return self.with_outcome / self.matched

    @property
    def improvement(self) -> FloatArray:
        """Confidence minus that of the best mined proper subset; infinite where there is none."""
        gain, scale = self._improvement_ratio()
        return np.divide(gain, scale, out=np.full(len(self), np.inf), where=scale > 0)

    def prune(self, tau: float) -> Self:
        """Drops each rule with a mined proper subset whose confidence is at most `tau` lower."""
        return self[_exceeds(*self._improvement_ratio(), tau)]

    def count_by_tau(self, taus: Iterable[float]) -> list[int]:
        """How many rules `prune` would leave at each tau."""
        gain, scale = self._improvement_ratio()
        return [int(np.count_nonzero(_exceeds(gain, scale, tau))) for tau in taus]

    def to_frame(self) -> pd.DataFrame:
        """A row per rule. `items` is a tuple of labels, or of item numbers if there are none."""
        labels = self.labels or range(self.members.max(initial=0) + 1)
        items = [tuple(labels[item] for item in row if item >= 0) for row in self.members.tolist()]
        figures = ("with_outcome", "matched", "confidence", "improvement")
        columns = {name: getattr(self, name) for name in figures}
        return pd.DataFrame({"items": pd.Series(items, dtype=object)} | columns)

    def to_arrow(self) -> pa.Table:
        """Make a table of everything but the labels."""
        members = {f"item_{place}": items for place, items in enumerate(self.members.T)}
        return pa.table(members | {name: getattr(self, name) for name in COUNTS})

    @classmethod
    def from_arrow(cls, table: pa.Table) -> Self:
        members = [items.to_numpy() for items in table.drop_columns(list(COUNTS)).columns]
        return cls(np.column_stack(members), **{name: table[name].to_numpy() for name in COUNTS})

    def _improvement_ratio(self) -> tuple[IntArray, IntArray]:
        """Numerators and denominators; 1/0 where a rule has no mined subset."""
        own = self.with_outcome.astype(np.int64) * self.subset_matched
        gain = own - self.subset_with_outcome.astype(np.int64) * self.matched
        scale = self.matched.astype(np.int64) * self.subset_matched
        return np.where(scale > 0, gain, 1), scale


def _exceeds(gain: IntArray, scale: IntArray, tau: float) -> BoolArray:
    least = ratio("tau", tau)
    return gain * least.denominator > scale * least.numerator


def merge(shards: Sequence[MinedRules]) -> MinedRules:
    """All the unpruned shards of one search as its whole result."""
    rows = (np.column_stack([part.members, part.with_outcome, part.matched]) for part in shards)
    rules = np.ascontiguousarray(np.concatenate(list(rows)), np.int32)
    return replace(MinedRules.of(rules), labels=shards[0].labels)
