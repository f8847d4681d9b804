"""Knowledge applied to the items of one analysis."""

from dataclasses import dataclass, replace
from itertools import product

from cohorts.features import Wording
from rules.items import Binning, Item
from rules.knowledge.carrying import marks_for, successors
from rules.knowledge.knowledge import Check, Intervention, Knowledge, Mark


@dataclass(frozen=True)
class Resolution:
    """Knowledge applied to one analysis. The first three, and `marks`, have an entry per item."""

    allowed: tuple[bool, ...]
    interventions: tuple[tuple[str, ...], ...]
    implications: tuple[str, ...]
    wording: dict[str, Wording]
    blocked: tuple[tuple[Item, ...], ...]
    marks: tuple[Mark, ...] = ()
    checks: tuple[Check, ...] = ()
    library: tuple[Intervention, ...] = ()


def resolve(knowledge: Knowledge, binning: Binning) -> Resolution:
    """Apply knowledge to an analysis's items. An undecided item is not allowed."""
    marks = tuple(
        mark for name in binning.items_of for mark in marks_of_feature(knowledge, binning, name)
    )
    return Resolution(
        allowed=tuple(bool(mark.allowed) for mark in marks),
        interventions=tuple(mark.interventions for mark in marks),
        implications=tuple(mark.implication for mark in marks),
        wording=_wording(knowledge, binning),
        blocked=tuple(
            rule for block in knowledge.blocked for rule in successor_rules(block.items, binning)
        ),
        marks=marks,
        checks=knowledge.checks,
        library=knowledge.interventions,
    )


def as_applied(knowledge: Knowledge, binning: Binning) -> Knowledge:
    """Replace the marks on this analysis's features with those that its items have in effect."""
    elsewhere = (mark for mark in knowledge.marks if not binning.items_of.get(mark.item.feature))
    return replace(knowledge, marks=(*resolve(knowledge, binning).marks, *elsewhere))


def marks_of_feature(knowledge: Knowledge, binning: Binning, feature: str) -> list[Mark]:
    own = knowledge.marks_of.get(feature, ())
    return marks_for(_items(binning, feature), own, binning.scales.get(feature))


def successor_rules(items: tuple[Item, ...], binning: Binning) -> list[tuple[Item, ...]]:
    """The sets of this analysis's items that stand for a rule from any analysis."""
    choices = (
        successors(item, _items(binning, item.feature), binning.scales.get(item.feature))
        for item in items
    )
    return list(product(*choices))


def _items(binning: Binning, feature: str) -> list[Item]:
    return [binning.items[number] for number in binning.items_of.get(feature, ())]


def _wording(knowledge: Knowledge, binning: Binning) -> dict[str, Wording]:
    """Lay the clinician's wording over the table's. Categories left out keep their words."""
    wording = {feature.name: feature.wording for feature in binning.features}
    for name, own in knowledge.wording.items():
        wording[name] = replace(own, values=wording.get(name, own).values | own.values)
    return wording
