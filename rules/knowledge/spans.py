"""Items as stretches of the number line, so that ranges from different analyses can be compared."""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from cohorts.features import category_key
from rules.items import Item, Scale


class Span(NamedTuple):
    """The numbers in `(low, high]`."""

    low: float
    high: float

    def holds(self, other: "Span") -> bool:
        return self.low <= other.low and other.high <= self.high

    def overlaps(self, other: "Span") -> bool:
        return max(self.low, other.low) < min(self.high, other.high)

    def shared_with(self, other: "Span") -> "Span":
        return Span(max(self.low, other.low), min(self.high, other.high))

    def covered_by(self, others: Iterable["Span"]) -> bool:
        reached = self.low
        for other in sorted(others):
            if other.low <= reached:
                reached = max(reached, other.high)
        return reached >= self.high

    def length(self, scale: Scale) -> float:
        """The length of the part where the feature has values, so that an open end has one."""
        lowest = scale.lowest - 1 if scale.whole else scale.lowest
        return max(0, min(self.high, scale.highest) - max(self.low, lowest))

    def distance(self, other: "Span", scale: Scale) -> float:
        """The length that only one of the two covers."""
        shared = self.shared_with(other).length(scale)
        return self.length(scale) + other.length(scale) - 2 * shared


def span_of(item: Item, scale: Scale | None) -> Span | None:
    """The numbers that fit an item; None for a category.

    Among whole numbers, "above 2.5" and "above 2" are one span.
    """
    if scale is None:
        return None
    if item.values:
        return _point(item.values, scale)
    low = -math.inf if item.above is None else item.above
    high = math.inf if item.up_to is None else item.up_to
    return _whole(low, high) if scale.whole else Span(low, high)


def identity(item: Item, scale: Scale | None) -> Hashable:
    """A key that is equal for two items of a feature if they fit the same values."""
    return span_of(item, scale) or (item.above, item.up_to, *map(category_key, item.values))


def overlap(one: Item, other: Item, scale: Scale | None) -> bool:
    """Whether some value fits both of these items of one feature."""
    first, second = span_of(one, scale), span_of(other, scale)
    if first and second:
        return first.overlaps(second)
    return identity(one, scale) == identity(other, scale)


def _point(values: tuple[str, ...], scale: Scale) -> Span | None:
    try:
        (number,) = map(float, values)
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    below = math.nextafter(number, -math.inf)
    return _whole(below, number) if scale.whole else Span(below, number)


def _whole(low: float, high: float) -> Span:
    return Span(*(end if math.isinf(end) else math.floor(end) for end in (low, high)))
