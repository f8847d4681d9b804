"""The library of interventions."""

from collections import defaultdict
from functools import partial

from django.http import HttpResponse
from django.shortcuts import redirect

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest
from curation.actions import Conflict
from curation.forms import InterventionForm
from curation.views.frame import at_workbench, page, saved
from curation.workbench import Topic, Workbench
from rules.knowledge import Intervention, Knowledge
from rules.knowledge.library import with_intervention_replaced
from rules.knowledge.starter import starters, with_starter_library


@at_workbench
def library(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    if "starters" in request.POST:
        saved(request, bench, None, "Added the starter library", with_starter_library)
        return redirect(request.path)
    form = InterventionForm(request.POST or None)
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
        entries=[(each, uses[each.name]) for each in in_order],
        missing=sum(not bench.knowledge.intervention(each.name) for each in starters()),
    )


@at_workbench
def intervention(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    """If someone has renamed or removed it meanwhile, the form stays, with what was typed."""
    name = request.GET.get("name", "")
    old = bench.knowledge.intervention(name)
    if old is None and not request.POST:
        return redirect("curation:library", bench.program.slug)
    form = InterventionForm(request.POST or None, editing=old)
    if "remove" in request.POST:
        done = saved(request, bench, form, f"Removed “{name}”", partial(_replaced, name, None))
    else:
        change = partial(_replaced, name, form.intervention()) if form.is_valid() else None
        done = change is not None and saved(request, bench, form, f"Edited “{name}”", change)
    if done:
        return redirect("curation:library", bench.program.slug)
    topics = _uses(bench)[old.name] if old else []
    return page(request, bench, "intervention", form=form, name=name, topics=topics)


def _uses(bench: Workbench) -> defaultdict[str, list[Topic]]:
    uses = defaultdict(list)
    for topic in bench.topics:
        for name in topic.interventions:
            uses[name].append(topic)
    return uses


def _added(new: Intervention, knowledge: Knowledge) -> Knowledge:
    _require_free(new.name, knowledge)
    return knowledge | Knowledge(interventions=(new,))


def _replaced(name: str, new: Intervention | None, knowledge: Knowledge) -> Knowledge:
    old = knowledge.intervention(name)
    if old is None:
        raise Conflict(f"“{name}” has been renamed or removed. Nothing was saved.")
    if new and knowledge.intervention(new.name) != old:
        _require_free(new.name, knowledge)
    return with_intervention_replaced(knowledge, old, new)


def _require_free(name: str, knowledge: Knowledge) -> None:
    if taken := knowledge.intervention(name):
        raise InputError(f"The library already has “{taken.name}”.")
