"""Items: the value ranges and categories that rules are made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray
from cohorts.bounds import Bound
from cohorts.features import Feature, category_key


@dataclass(frozen=True)
class Item:
    """A feature's categories, or its range `(above, up_to]`, where None leaves an end open."""

    feature: str
    above: float | None = None
    up_to: float | None = None
    values: tuple[str, ...] = ()

    def fits(self, column: pd.Series, bounds: pd.Series | None = None) -> BoolArray:
        """Which of a feature's values fit. A blank fits no item, and a bound only if it must."""
        if bounds is not None:
            certain = [self._is_settled_by(Bound.of(text)) for text in bounds.cat.categories]
            return self.fits(column) & np.array([*certain, True])[bounds.cat.codes.to_numpy()]
        if self.values:
            return self._fits_categories(column)
        numbers = column.to_numpy(dtype=float)
        if self.up_to is None:
            return numbers > (-np.inf if self.above is None else self.above)
        fits = numbers <= self.up_to
        return fits if self.above is None else fits & (numbers > self.above)

    def _is_settled_by(self, bound: Bound | None) -> bool:
        cuts = [cut for cut in (self.above, self.up_to) if cut is not None]
        return bound is not None and not self.values and all(map(bound.settles, cuts))

    def _fits_categories(self, column: pd.Series) -> BoolArray:
        if not isinstance(column.dtype, pd.CategoricalDtype):
            return np.isin(column.to_numpy(), [float(value) for value in self.values])
        wanted = set(map(category_key, self.values))
        by_code = [category_key(each) in wanted for each in column.dtype.categories.tolist()]
        return np.array([*by_code, False])[cast(pd.Categorical, column.array).codes]

    def to_json(self) -> dict[str, Any]:
        if self.values:
            return {"feature": self.feature, "values": list(self.values)}
        return {"feature": self.feature, "above": self.above, "up_to": self.up_to}


@dataclass(frozen=True)
class Counts:
    with_outcome: int
    matched: int

    @property
    def rate(self) -> float:
        return self.with_outcome / self.matched if self.matched else 0.0


@dataclass(frozen=True)
class Scale:
    """The numbers that a feature took in the training rows."""

    lowest: float
    highest: float
    whole: bool


@dataclass(frozen=True)
class Binning:
    """The items of one analysis, with their counts on its training rows.

    Features come most important first, and items by feature, lowest range first. Ranges of one
    feature may overlap ("2 or more", "5 or more"). An item's position is its number within this
    analysis only. `scales` covers the number features, and `unbinned` says why a feature has no
    items. A number feature with two values has an item for each, such as `values=("1",)`.
    """

    features: tuple[Feature, ...]
    items: tuple[Item, ...]
    counts: tuple[Counts, ...]
    base: Counts
    scales: dict[str, Scale]
    unbinned: dict[str, str]

    @cached_property
    def feature_named(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    @cached_property
    def items_of(self) -> dict[str, list[int]]:
        """Item numbers by feature name."""
        numbers: dict[str, list[int]] = {feature.name: [] for feature in self.features}
        for number, item in enumerate(self.items):
            numbers[item.feature].append(number)
        return numbers

    def membership(self, values: pd.DataFrame, bounds: pd.DataFrame | None = None) -> BoolArray:
        """Whether each row fits each item, as an array of items by rows."""
        fits = np.empty((len(self.items), len(values)), bool)
        for name, numbers in self.items_of.items():
            column, own = values[name], None if bounds is None else bounds.get(name)
            for number in numbers:
                fits[number] = self.items[number].fits(column, own)
        return fits
