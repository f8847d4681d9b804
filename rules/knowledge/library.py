"""Keeping the library of interventions and the names on marks in step."""

from collections.abc import Callable
from dataclasses import replace

from cohorts.features import category_key
from rules.knowledge.knowledge import Intervention, Knowledge


def with_library(knowledge: Knowledge, stock: Knowledge | None = None) -> Knowledge:
    """Put every attached name in the library, and spell it as it is there.

    One that is missing comes from `stock` if it is there, with its description and its label.
    """
    stock = stock or knowledge
    library = {category_key(each.name): each for each in knowledge.interventions}
    used = dict.fromkeys(name for mark in knowledge.marks for name in mark.interventions)
    found = {name: stock.intervention(name) or Intervention(name) for name in used}
    spelled = {name: library.setdefault(category_key(name), found[name]).name for name in used}
    respelled = _renamed_on_marks(knowledge, spelled.__getitem__)
    return replace(respelled, interventions=tuple(library.values()))


def with_intervention_replaced(
    knowledge: Knowledge, old: Intervention, new: Intervention | None
) -> Knowledge:
    """Replace an intervention in the library and on every item. None removes it."""
    library = (new if each == old else each for each in knowledge.interventions)
    new_name = new.name if new else ""
    renamed = _renamed_on_marks(knowledge, lambda name: new_name if name == old.name else name)
    return replace(renamed, interventions=tuple(filter(None, library)))


def _renamed_on_marks(knowledge: Knowledge, rename: Callable[[str], str]) -> Knowledge:
    marks = []
    for mark in knowledge.marks:
        names = tuple(dict.fromkeys(filter(None, map(rename, mark.interventions))))
        marks.append(mark if names == mark.interventions else replace(mark, interventions=names))
    return replace(knowledge, marks=tuple(marks))
