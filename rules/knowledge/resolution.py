"""Knowledge applied to the items of one analysis."""

from dataclasses import dataclass

from cohorts.features import Wording
from rules.items import Binning, Item
from rules.knowledge.value import Knowledge


@dataclass(frozen=True)
class Resolution:
    """The first three have an entry per item, by its number."""

    allowed: tuple[bool, ...]
    interventions: tuple[tuple[str, ...], ...]
    implications: tuple[str, ...]
    wording: dict[str, Wording]
    blocked: tuple[tuple[Item, ...], ...]


def resolve(knowledge: Knowledge, binning: Binning) -> Resolution:
    marks = {mark.item: mark.allowed for mark in knowledge.marks}
    return Resolution(
        allowed=tuple(marks.get(item, False) for item in binning.items),
        interventions=((),) * len(binning.items),
        implications=("",) * len(binning.items),
        wording={feature.name: feature.wording for feature in binning.features} | knowledge.wording,
        blocked=(),
    )
