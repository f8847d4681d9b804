"""Items and binnings as files hold them. A change here needs an `Upgrade` in each format."""

from dataclasses import dataclass
from typing import Self

from cohorts.features import Feature
from rules.items import Binning, Counts, Item, Scale


@dataclass(frozen=True)
class StoredItem:
    feature: str
    above: float | None = None
    up_to: float | None = None
    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, item: Item) -> Self:
        return cls(item.feature, item.above, item.up_to, item.values)

    def opened(self) -> Item:
        return Item(self.feature, self.above, self.up_to, self.values)


@dataclass(frozen=True)
class StoredBinning:
    features: tuple[Feature, ...]
    items: tuple[StoredItem, ...]
    counts: tuple[Counts, ...]
    base: Counts
    scales: dict[str, Scale]
    unbinned: dict[str, str]

    @classmethod
    def of(cls, binning: Binning) -> Self:
        items = tuple(map(StoredItem.of, binning.items))
        return cls(
            binning.features, items, binning.counts, binning.base, binning.scales, binning.unbinned
        )

    def opened(self) -> Binning:
        items = tuple(item.opened() for item in self.items)
        return Binning(self.features, items, self.counts, self.base, self.scales, self.unbinned)
