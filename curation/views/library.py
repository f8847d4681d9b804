"""The library of interventions."""

from collections import defaultdict
from functools import partial
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from asthma_portal.errors import InputError
from asthma_portal.pages.editing import SEEN
from asthma_portal.programs.access import ProgramRequest
from curation.actions import Conflict
from curation.forms import InterventionForm, NewInterventionForm
from curation.views.workbench_page import at_workbench, current_name, page, saved
from curation.workbench import Workbench
from rules.knowledge import Intervention, Knowledge
from rules.knowledge.library import with_intervention_replaced
from rules.knowledge.starter import implications_of, succeeding, with_starter_library


@at_workbench
def library(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    stocked = partial(with_starter_library, layout=bench.layout)
    if "starters" in request.POST:
        saved(request, bench, None, "Added the starter library", stocked)
        return redirect(request.path)
    form = NewInterventionForm(request.POST or None)
    if form.is_valid():
        new = form.intervention()
        if saved(request, bench, form, f"Added “{new.name}”", partial(_added, new)):
            return redirect(request.path)
    uses, own = _uses(bench), bench.knowledge.interventions
    in_order = sorted(own, key=lambda each: (not uses[each.name], each.name.casefold()))
    return page(
        request,
        bench,
        "library",
        form=form,
        entries=[
            (each, bench.words.conditions(each.only_if), uses[each.name]) for each in in_order
        ],
        missing=len((stocked(bench.knowledge) - bench.knowledge).interventions),
    )


@at_workbench
def intervention(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    """Edit or remove an intervention. If it was removed meanwhile, the form keeps its text."""
    name, data = current_name(request, bench, Knowledge.intervention), request.POST.copy()
    old = bench.knowledge.intervention(name)
    if old is None and (not data or "remove" in data):
        return redirect("curation:library", bench.program.slug)
    if old is None:
        data.pop(SEEN, None)
    form = InterventionForm(bench, data or None, old)
    if request.htmx:
        return page(request, bench, "_fit", **form.preview())
    if "remove" in data:
        saved(request, bench, None, f"Removed “{name}”", partial(_replaced, name, None))
        return redirect("curation:library", bench.program.slug)
    if form.is_valid():
        change = partial(_replaced, name, form.intervention())
        if saved(request, bench, form, f"Edited “{name}”", change):
            return redirect("curation:library", bench.program.slug)
    uses = _uses(bench)[old.name] if old else []
    implied = implications_of(old) if old and old.model_written else []
    return page(
        request,
        bench,
        "intervention",
        form=form,
        name=name,
        uses=uses,
        implications=implied,
        **form.preview(),
    )


def _uses(bench: Workbench) -> defaultdict[str, list[tuple[str, str]]]:
    """By intervention, the label and address of each check and feature that has it."""
    uses = defaultdict(list)
    editor = reverse("curation:check", args=[bench.program.slug])
    for check in bench.knowledge.checks:
        for name in check.interventions:
            uses[name].append((check.name, f"{editor}?{urlencode({'name': check.name})}"))
    for feature in bench.to_review:
        for name in feature.interventions:
            uses[name].append((feature.label, feature.url))
    return uses


def _added(new: Intervention, knowledge: Knowledge) -> Knowledge:
    _require_free(new.name, knowledge)
    return knowledge | Knowledge(interventions=(new,))


def _replaced(name: str, new: Intervention | None, knowledge: Knowledge) -> Knowledge:
    old = knowledge.intervention(name)
    if old is None:
        raise Conflict(f"“{name}” is no longer in the library. Nothing was saved.")
    if new and knowledge.intervention(new.name) != old:
        _require_free(new.name, knowledge)
    return with_intervention_replaced(knowledge, old, new and succeeding(old, new))


def _require_free(name: str, knowledge: Knowledge) -> None:
    if taken := knowledge.intervention(name):
        raise InputError(f"The library already has “{taken.name}”.")
