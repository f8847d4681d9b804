"""Binnings small enough to check by hand. The base rate is 10%."""

from cohorts.features import Feature, Kind
from rules.items import Binning, Counts, Item, Scale
from rules.knowledge import Knowledge, Mark, resolve

BASE = Counts(1_000, 10_000)


def at_least(visits):
    return Item("visits", above=visits - 1)


def fewer_than(visits):
    return Item("visits", up_to=visits - 1)


def binning_of(*items, counts=None, protected=False):
    names = dict.fromkeys(item.feature for item in items)
    numbers = {item.feature for item in items if not item.values}
    features = tuple(
        Feature(name, Kind.NUMBER if name in numbers else Kind.CATEGORY, protected=protected)
        for name in names
    )
    counts = counts or [Counts(200, 1_000)] * len(items)
    scales = dict.fromkeys(numbers, Scale(0, 12, whole=True))
    return Binning(features, items, tuple(counts), BASE, scales, {})


def marked(decisions):
    return Knowledge(tuple(Mark(item, allowed) for item, allowed in decisions.items()))


def decisions(knowledge, *items):
    return [mark.allowed for mark in resolve(knowledge, binning_of(*items)).marks]
