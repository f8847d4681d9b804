"""Translating the numbers in an address to the analysis that the draft is now on."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from django.http import Http404

from asthma_portal.programs.access import ProgramRequest
from curation.actions import Conflict
from curation.views.workbench_page import seen_by
from curation.workbench import Workbench
from rules.rule_set import RuleSet
from scoring.models import Analysis

TYPED = ("label", "unit", "phrasing", "cut_points", "implication", "another", "reason", "name")
Thing = TypeVar("Thing")


class Numbering(NamedTuple, Generic[Thing]):
    """How to look up a kind of thing by its number in an analysis, and its number again."""

    noun: str
    thing: Callable[[RuleSet, int], Thing]
    find: Callable[[RuleSet, Thing], int | None]


def _place(things: Sequence[Thing], thing: Thing) -> int | None:
    return things.index(thing) if thing in things else None


FEATURES = Numbering(
    "feature",
    lambda rules, number: rules.binning.features[number].name,
    lambda rules, name: _place([feature.name for feature in rules.binning.features], name),
)
ITEMS = Numbering(
    "range",
    lambda rules, number: rules.binning.items[number],
    lambda rules, item: _place(rules.binning.items, item),
)
RULES = Numbering(
    "rule", lambda rules, number: rules[range(len(rules))[number]].items, RuleSet.find
)


def renumbered(
    request: ProgramRequest,
    bench: Workbench,
    numbering: Numbering[Thing],
    number: int,
    analysis: int | None,
) -> int:
    """The number, in the draft's analysis, of the very thing that the address names."""
    if analysis is None:
        analysis = seen_by(request).analysis if request.method == "POST" else bench.analysis.pk
    rules = _rules_of(analysis, bench)
    try:
        thing = None if rules is None else numbering.thing(rules, number)
    except IndexError:
        raise Http404 from None
    if thing is None or (found := numbering.find(bench.rule_set, thing)) is None:
        raise Conflict(
            f"That {numbering.noun} is from another analysis. The draft is on {bench.analysis}, "
            f"which does not have it.{_unsaved(request)}"
        )
    return found


def _unsaved(request: ProgramRequest) -> str:
    """Say that nothing was saved, and quote what was typed, as there is no form to go back to."""
    if request.method != "POST":
        return ""
    typed = ", ".join(f"“{text}”" for name in TYPED if (text := request.POST.get(name)))
    return " Nothing was saved." + (f" You had typed: {typed}." if typed else "")


def _rules_of(analysis: int | None, bench: Workbench) -> RuleSet | None:
    if analysis == bench.analysis.pk:
        return bench.rule_set
    found = Analysis.objects.finished().filter(program=bench.program, pk=analysis or 0).first()
    return found.rule_set() if found else None
