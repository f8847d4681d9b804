"""Which of a range's patients a starter's words are true of. One order is not "heavy use"."""

from collections.abc import Iterable
from typing import NamedTuple

from cohorts.features import Wording
from rules.items import Item
from rules.knowledge.knowledge import Intervention, Mark
from rules.knowledge.starter import starter_named, starters

Alternatives = list[tuple[Item, ...]]
ALWAYS: Alternatives = [()]


class Grounds(NamedTuple):
    """When a range's implication and interventions are shown: if any one set of conditions is met.

    Only a range that carries a starter's implication is narrowed. A clinician's words never are.
    """

    implication: Alternatives
    interventions: dict[str, Alternatives]


def grounds_of(mark: Mark, wording: Wording, library: Iterable[Intervention]) -> Grounds:
    held = {
        starter.name: each
        for each in library
        if (starter := starter_named(each.starter or each.name))
    }
    implication: Alternatives = []
    interventions: dict[str, Alternatives] = {}
    is_a_starters = False
    for starter in starters():
        own = held.get(starter.name, Intervention(starter.name))
        for fit in starter.fits:
            if fit.speaks_of(mark.item.feature, wording):
                part = fit.bearing_out(mark.item, wording)
                conditions = [(part, *own.only_if)] if part else []
                interventions.setdefault(own.name, []).extend(conditions)
                if fit.implies == mark.implication:
                    is_a_starters = True
                    implication += conditions
    return Grounds(implication, interventions) if is_a_starters else Grounds(ALWAYS, {})
