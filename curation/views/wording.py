"""The words for a feature, and for one of its ranges."""

from functools import partial
from itertools import pairwise

from django.http import HttpResponse
from django.shortcuts import redirect

from asthma_portal.programs.access import ProgramRequest
from curation.differences import Difference, differences
from curation.feature_review import FeatureReview
from curation.forms import ItemForm, WordingForm
from curation.models import Edit
from curation.views.renumbering import FEATURES, ITEMS, renumbered
from curation.views.workbench_page import at_workbench, page, saved
from curation.words import Words
from curation.workbench import FeatureItems, Workbench
from rules.items import Item
from rules.knowledge import Knowledge, resolve
from rules.knowledge.bearing_out import ALWAYS, grounds_of
from rules.knowledge.editing import with_details, with_wording
from rules.knowledge.spans import overlap


@at_workbench
def wording(
    request: ProgramRequest, bench: Workbench, number: int, analysis: int | None = None
) -> HttpResponse:
    """Edit a feature's wording. Typing posts through htmx for a preview; only the button saves."""
    feature = bench.features[renumbered(request, bench, FEATURES, number, analysis)]
    form, knowledge = WordingForm(bench, feature, request.POST or None), bench.knowledge
    if form.is_valid():
        cuts = form.cleaned_data.get("cut_points", knowledge.cut_points.get(feature.name, ()))
        change = partial(
            with_wording, feature=feature.name, wording=form.wording(), cut_points=cuts
        )
        summary = f"Changed the wording or cut points of “{feature.label}”"
        if not request.htmx and saved(request, bench, form, summary, change):
            return redirect(feature.url)
        knowledge = change(knowledge)
    template = "_preview" if request.htmx else "wording"
    preview = _preview(bench, feature, knowledge)
    return page(request, bench, template, feature=feature, form=form, **preview)


def _preview(bench: Workbench, feature: FeatureItems, knowledge: Knowledge) -> dict[str, object]:
    words = Words(resolve(knowledge, bench.binning).wording, bench.binning.scales)
    examples = FeatureReview(bench, feature).examples[:1] if feature.marks else []
    cuts, scale = knowledge.cut_points.get(feature.name, ()), bench.binning.scales.get(feature.name)
    inside = [cut for cut in cuts if scale and scale.lowest <= cut < scale.highest]
    bounds = pairwise([None, *inside, None]) if inside else ()
    return {
        "items": [words.item(mark.item) for mark in feature.marks],
        "examples": [words.rule(bench.rule_set[rule].items) for rule in examples],
        "bands": [words.item(Item(feature.name, *ends)) for ends in bounds],
        "outside": [cut for cut in cuts if cut not in inside],
        "scale": scale,
    }


@at_workbench
def item_page(
    request: ProgramRequest, bench: Workbench, number: int, analysis: int | None = None
) -> HttpResponse:
    """Edit one item's interventions and implication."""
    number = renumbered(request, bench, ITEMS, number, analysis)
    mark = bench.marks[number]
    feature, text = bench.feature_named[mark.item.feature], bench.words.item(mark.item)
    form = ItemForm(bench, mark, request.POST or None)
    if form.is_valid():
        chosen, implication = form.chosen(), form.cleaned_data["implication"]

        def change(knowledge: Knowledge) -> Knowledge:
            names = tuple(each.name for each in chosen)
            stocked = Knowledge(interventions=chosen) | knowledge
            return with_details(stocked, bench.binning, number, names, implication)

        if saved(request, bench, form, f"Edited “{text}”", change):
            return redirect(feature.url)
    history = _history(bench, mark.item)
    grounds = grounds_of(mark, bench.words.wording[feature.name], bench.knowledge.interventions)
    narrowed = None if grounds.implication == ALWAYS else grounds.implication
    return page(
        request,
        bench,
        "item",
        feature=feature,
        text=text,
        mark=mark,
        form=form,
        history=history,
        shown_if=narrowed and list(dict.fromkeys(map(bench.words.conditions, narrowed))),
    )


def _history(bench: Workbench, item: Item) -> list[tuple[Edit, Difference]]:
    """List the changes to an item, and to the items that overlapped it in other analyses."""
    scale = bench.binning.scales.get(item.feature)
    others = set(bench.binning.items) - {item}

    def about(knowledge: Knowledge) -> Knowledge:
        own = (mark for mark in knowledge.marks_of.get(item.feature, ()) if mark.item not in others)
        return Knowledge(tuple(mark for mark in own if overlap(mark.item, item, scale)))

    edits = Edit.objects.filter(program=bench.program, features__name=item.feature)
    return [
        (edit, difference)
        for edit in edits.select_related("by")
        for difference in differences(about(edit.applied[0]), about(edit.applied[1]), bench.words)
    ]
