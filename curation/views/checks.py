"""Checks: the list, the starters on offer, and the editor."""

from dataclasses import replace
from functools import partial

from django.http import HttpResponse
from django.shortcuts import redirect

from asthma_portal.errors import InputError
from asthma_portal.pages.editing import SEEN
from asthma_portal.plurals import count_of
from asthma_portal.programs.access import ProgramRequest
from curation.actions import Conflict
from curation.check_counts import fit_counts, listed_by_urgent
from curation.forms import CheckForm
from curation.views.workbench_page import at_workbench, current_name, page, saved
from curation.workbench import Workbench
from rules.knowledge import Check, Intervention, Knowledge
from rules.knowledge.starter import starter_checks, with_starter_checks


@at_workbench
def checks(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    if names := request.POST.getlist("starter"):
        change = partial(with_starter_checks, layout=bench.layout, names=names)
        saved(request, bench, None, f"Added {count_of(len(names), 'starter check')}", change)
        return redirect(request.path)
    own = sorted(bench.knowledge.checks, key=lambda check: not check.urgent)
    tests = {frozenset(check.items) for check in own}
    offers = [
        check
        for check in starter_checks(bench.layout)
        if not bench.knowledge.check(check.name) and frozenset(check.items) not in tests
    ]
    own_lines, offer_lines = (
        [(c, bench.words.conditions(c.items), fit_counts(c.items, bench.patients)) for c in part]
        for part in (own, offers)
    )
    listed = listed_by_urgent(own, bench.patients)
    return page(request, bench, "checks", checks=own_lines, offers=offer_lines, listed=listed)


@at_workbench
def check(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    """Write, edit or remove a check. Typing posts through htmx for a count; only a button saves."""
    name, data = current_name(request, bench, Knowledge.check), request.POST.copy()
    old, done = bench.knowledge.check(name), redirect("curation:checks", bench.program.slug)
    if name and old is None:
        if not data or "remove" in data:
            return done
        data.pop(SEEN, None)
    form = CheckForm(bench, data or None, old)
    if request.htmx:
        return page(request, bench, "_fit", **form.preview())
    if "remove" in data:
        saved(
            request, bench, None, f"Removed the check “{name}”", partial(_replaced, old, None, ())
        )
        return done
    if form.is_valid():
        new = form.check()
        summary = f"{'Edited' if old else 'Added'} the check “{new.name}”"
        if saved(request, bench, form, summary, partial(_replaced, old, new, form.chosen())):
            return done
    return page(request, bench, "check", form=form, check=old, **form.preview())


def _replaced(
    old: Check | None, new: Check | None, stock: tuple[Intervention, ...], knowledge: Knowledge
) -> Knowledge:
    if old and knowledge.check(old.name) != old:
        raise Conflict(f"“{old.name}” has just been changed. Nothing was saved.")
    others = knowledge - Knowledge(checks=(old,) if old else ())
    if new is None:
        return others
    if (taken := others.check(new.name)) and (old or taken != new):
        raise InputError(f"There is already a check named “{taken.name}”.")
    in_place = tuple(new if each == old else each for each in knowledge.checks)
    stocked = Knowledge(interventions=stock) | replace(knowledge, checks=in_place)
    return stocked | Knowledge(checks=(new,))
