"""The rule browser, and blocks on single rules."""

from dataclasses import dataclass, replace
from functools import partial

from django.http import HttpResponse
from django.shortcuts import redirect

from asthma_portal.programs.access import ProgramRequest
from curation import browsing
from curation.forms import BlockForm, RuleSearchForm
from curation.views.renumbering import RULES, renumbered
from curation.views.workbench_page import at_workbench, page, page_of, saved
from curation.workbench import Workbench
from rules.items import Item
from rules.knowledge import Block, Knowledge, successor_rules
from rules.knowledge.stored import rule_to_text

RULES_PER_PAGE = 25


@at_workbench
def rules(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    form = RuleSearchForm(bench, request.GET)
    form.is_valid()
    asked = dict(form.cleaned_data)
    order = asked.pop("order", "")
    found = browsing.in_order(bench.rule_set, browsing.find(bench, **asked), order)
    listed = page_of(request, found, RULES_PER_PAGE)
    shown = browsing.lines(bench, listed.object_list)
    template = "_found" if request.htmx else "rules"
    return page(request, bench, template, form=form, page=listed, lines=shown)


@at_workbench
def rule(
    request: ProgramRequest, bench: Workbench, number: int, analysis: int | None = None
) -> HttpResponse:
    number = renumbered(request, bench, RULES, number, analysis)
    [line] = browsing.lines(bench, [number])
    form = BlockForm(request.POST or None)
    if form.is_valid():
        block = Knowledge(blocked=(Block(line.rule.items, form.cleaned_data["reason"]),))
        summary = f"Blocked “{line.sentence.removesuffix('.')}”"
        if saved(request, bench, form, summary, lambda knowledge: knowledge | block):
            return redirect(request.path)
    marks = [bench.marks[item] for item in bench.rule_set.items_in(number)]
    items = [
        (bench.words.item(mark.item), mark, bench.feature_named[mark.item.feature])
        for mark in marks
    ]
    return page(
        request,
        bench,
        "rule",
        line=line,
        form=form,
        items=items,
        blocks=_blocks_of(bench, line.rule.items),
        general=browsing.lines(bench, browsing.more_general(bench.rule_set, number)),
    )


@dataclass(frozen=True)
class BlockLine:
    """`rules` are those that stand for it in the draft's analysis."""

    key: str
    sentence: str
    reason: str
    rules: list[int]


@at_workbench
def blocks(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    if request.method != "POST":
        listed = page_of(request, bench.knowledge.blocked, RULES_PER_PAGE)
        shown = [_block_line(bench, block) for block in listed]
        return page(request, bench, "blocks", page=listed, blocks=shown)
    for block in bench.knowledge.blocked:
        if rule_to_text(block.items) == request.POST.get("unblock"):
            summary = f"Unblocked “{bench.words.rule(block.items).removesuffix('.')}”"
            saved(request, bench, None, summary, partial(_unblocked, block))
    return redirect(request.path)


def _unblocked(block: Block, knowledge: Knowledge) -> Knowledge:
    kept = (each for each in knowledge.blocked if each.items != block.items)
    return replace(knowledge, blocked=tuple(kept))


def _blocks_of(bench: Workbench, items: tuple[Item, ...]) -> list[BlockLine]:
    return [
        _block_line(bench, block)
        for block in bench.knowledge.blocked
        if set(items) in map(set, successor_rules(block.items, bench.binning))
    ]


def _block_line(bench: Workbench, block: Block) -> BlockLine:
    sentence = bench.words.rule(block.items)
    return BlockLine(
        rule_to_text(block.items), sentence, block.reason, browsing.standing_for(bench, block.items)
    )
