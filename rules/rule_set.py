"""The rules of one analysis, best first."""

from array import array
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
from pyroaring import BitMap, FrozenBitMap

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.formats import Format, Upgrade
from rules.items import Binning, Counts, Item
from rules.stored import StoredBinning

_WITHOUT_SOUND = Upgrade(table=lambda rules: rules.drop_columns("sound"))
RULE_SET = Format("rule set", StoredBinning, (_WITHOUT_SOUND,))
NOTABLE_ODDS_RATIO = 1.5
COLUMNS = ("strong", "expected_rate", "with_outcome", "matched")


class Grade(StrEnum):
    STRONG = "strong"
    SUPPORTING = "supporting"


@dataclass(frozen=True)
class Rule:
    """A few items that together go with the outcome.

    `expected_rate` is what to expect among new patients; `counts` is what was mined.
    """

    items: tuple[Item, ...]
    grade: Grade
    expected_rate: float
    counts: Counts


@dataclass(frozen=True, eq=False)
class RuleSet:
    """The rules of one analysis, as arrays.

    One array entry per rule; `members` has its item numbers, ascending, then -1 as padding. Rules
    are numbered by expected rate, then commonality, then brevity. So the best rule of any bitmap is
    its `min()`, and the rules that reach a rate are those below some number.
    """

    binning: Binning
    members: IntArray
    strong: BoolArray
    expected_rate: FloatArray
    with_outcome: IntArray
    matched: IntArray

    @classmethod
    def empty(cls, binning: Binning) -> Self:
        members, flags, counts = np.empty((0, 1), np.int32), np.empty(0, bool), np.empty(0, int)
        return cls(binning, members, flags, np.empty(0), counts, counts)

    def __len__(self) -> int:
        return len(self.members)

    def __getitem__(self, number: int) -> Rule:
        return Rule(
            items=tuple(self.binning.items[item] for item in self.items_in(number)),
            grade=Grade.STRONG if self.strong[number] else Grade.SUPPORTING,
            expected_rate=float(self.expected_rate[number]),
            counts=Counts(int(self.with_outcome[number]), int(self.matched[number])),
        )

    def items_in(self, number: int) -> list[int]:
        return [item for item in self.members[number].tolist() if item >= 0]

    def features_in(self, number: int) -> list[str]:
        return [self.binning.items[item].feature for item in self.items_in(number)]

    def best_first(self) -> Self:
        lengths = (self.members >= 0).sum(axis=1)
        order = np.lexsort((*self.members.T, lengths, -self.with_outcome, -self.expected_rate))
        columns = {name: getattr(self, name)[order] for name in ("members", *COLUMNS)}
        return type(self)(self.binning, **columns)

    @cached_property
    def features(self) -> IntArray:
        """As `members`, with each item's feature in its place: the nth of the binning's."""
        places = {name: place for place, name in enumerate(self.binning.items_of)}
        by_item = [places[item.feature] for item in self.binning.items]
        return np.array([*by_item, -1], np.int32)[self.members]

    @cached_property
    def everything(self) -> FrozenBitMap:
        return FrozenBitMap(range(len(self)))

    @cached_property
    def strong_rules(self) -> FrozenBitMap:
        return bitmap(np.flatnonzero(self.strong))

    @cached_property
    def notable(self) -> FrozenBitMap:
        """The rules whose rate is well above the base rate."""
        base, rate = self.binning.base.rate, self.expected_rate
        return bitmap(np.flatnonzero(rate * (1 - base) >= NOTABLE_ODDS_RATIO * base * (1 - rate)))

    @cached_property
    def with_item(self) -> list[FrozenBitMap]:
        """The rules that hold each item."""
        items = self.members.ravel()
        order = np.argsort(items, kind="stable")
        starts = np.searchsorted(items[order], np.arange(len(self.binning.items)))
        return [bitmap(rules) for rules in np.split(order // self.members.shape[1], starts)[1:]]

    @cached_property
    def with_feature(self) -> dict[str, FrozenBitMap]:
        return {name: self.with_any(items) for name, items in self.binning.items_of.items()}

    def with_any(self, items: list[int]) -> FrozenBitMap:
        return FrozenBitMap(BitMap().union(*(self.with_item[item] for item in items)))

    def with_at_most(self, items: int) -> FrozenBitMap:
        return self._with_at_most[max(0, min(items, self.members.shape[1]))]

    def find(self, items: tuple[Item, ...]) -> int | None:
        """The number of the rule with exactly these items, if there is one."""
        if not all(item in self._holding for item in items):
            return None
        holders = FrozenBitMap.intersection(*sorted(map(self._holding.__getitem__, items), key=len))
        return next(iter(holders & self.with_at_most(len(items))), None)

    @cached_property
    def _holding(self) -> dict[Item, FrozenBitMap]:
        return dict(zip(self.binning.items, self.with_item, strict=True))

    @cached_property
    def _with_at_most(self) -> list[FrozenBitMap]:
        lengths = (self.members >= 0).sum(axis=1)
        return [
            bitmap(np.flatnonzero(lengths <= most)) for most in range(self.members.shape[1] + 1)
        ]

    def to_bytes(self) -> bytes:
        members = {f"item_{place}": items for place, items in enumerate(self.members.T)}
        columns = {name: getattr(self, name) for name in COLUMNS}
        return RULE_SET.to_parquet(StoredBinning.of(self.binning), pa.table(members | columns))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        binning, table = RULE_SET.from_parquet(data)
        members = [items.to_numpy() for items in table.drop_columns(list(COLUMNS)).columns]
        columns = {name: table[name].to_numpy() for name in COLUMNS}
        return cls(binning.opened(), np.column_stack(members), **columns)


def bitmap(numbers: IntArray) -> FrozenBitMap:
    return FrozenBitMap(array("I", numbers.astype(np.uint32).tobytes()))
