"""Keeping the library of interventions and the names on marks and checks in step."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from cohorts.features import category_key
from rules.knowledge.knowledge import Check, Intervention, Knowledge, Mark

Holder = TypeVar("Holder", Mark, Check)


def with_library(knowledge: Knowledge, stock: Knowledge | None = None) -> Knowledge:
    """Put every attached name in the library, and spell it as it is there.

    One that is missing comes from `stock` if it is there, with its description and its label.
    """
    stock = stock or knowledge
    library = {category_key(each.name): each for each in knowledge.interventions}
    holders: tuple[Mark | Check, ...] = (*knowledge.marks, *knowledge.checks)
    used = dict.fromkeys(name for each in holders for name in each.interventions)
    found = {name: stock.intervention(name) or Intervention(name) for name in used}
    spelled = {name: library.setdefault(category_key(name), found[name]).name for name in used}
    respelled = _renamed(knowledge, spelled.__getitem__)
    return replace(respelled, interventions=tuple(library.values()))


def with_intervention_replaced(
    knowledge: Knowledge, old: Intervention, new: Intervention | None
) -> Knowledge:
    """Replace an intervention in the library and on every item and check. None removes it."""
    library = (new if each == old else each for each in knowledge.interventions)
    new_name = new.name if new else ""
    renamed = _renamed(knowledge, lambda name: new_name if name == old.name else name)
    return replace(renamed, interventions=tuple(filter(None, library)))


def _renamed(knowledge: Knowledge, rename: Callable[[str], str]) -> Knowledge:
    def renamed(holder: Holder) -> Holder:
        names = tuple(dict.fromkeys(filter(None, map(rename, holder.interventions))))
        return holder if names == holder.interventions else replace(holder, interventions=names)

    marks = tuple(renamed(mark) for mark in knowledge.marks)
    return replace(knowledge, marks=marks, checks=tuple(renamed(c) for c in knowledge.checks))
