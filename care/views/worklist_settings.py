"""The admin's page for who is flagged, and for the reasons that care managers choose from."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from asthma_portal.administration.actions import change_program
from asthma_portal.administration.views import one_post_at_a_time
from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions.flagging import add_exclusion, remove_exclusion, set_flagged_share
from care.models import Worklist
from care.views.worklist import awaited_job
from care.worklist.settings_forms import REASONS, ExclusionForm, WorklistSettingsForm
from curation.models import Draft
from curation.words import Words
from rules.knowledge.conditions import meeting, why_never_met
from scoring.worklist.flagging import Exclusion, Flagging


@for_roles(Role.ADMIN)
@one_post_at_a_time
def worklist_settings(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the settings. A post names its form by `verb`."""
    live, verb = Worklist.objects.live(program), request.POST.get("verb")
    form = WorklistSettingsForm(request.POST if verb == "save" else None, program)
    adding = _exclusion_form(request.POST if verb == "exclude" else None, program, live)
    try:
        if done := _act(request, form, adding):
            messages.success(request, done)
            return redirect("worklist_settings", program.slug)
    except InputError as error:
        messages.error(request, str(error))
    context = {
        "form": form,
        "adding": adding,
        "exclusions": [
            _described(each, adding) for each in Flagging.from_json(program.flagging).exclusions
        ],
        "worklist": live,
        "job": awaited_job(program, live),
    }
    return render(request, "care/worklist_settings.html", context)


def _act(request: ProgramRequest, form: WorklistSettingsForm, adding: ExclusionForm | None) -> str:
    """Do what a valid post asks, and say so."""
    program, by = request.program, request.user
    if form.is_valid():
        fields = [name for name in REASONS if name in form.changed_data]
        change_program(program=form.instance, fields=fields, by=by)
        if "percent" in form.changed_data:
            set_flagged_share(program=program, percent=float(form.cleaned_data["percent"]), by=by)
        return "The settings are saved."
    if adding and adding.is_valid():
        add_exclusion(program=program, exclusion=Exclusion(**adding.cleaned_data), by=by)
        return "The exclusion is added."
    if request.POST.get("verb") == "remove":
        remove_exclusion(program=program, name=request.POST.get("name", ""), by=by)
        return "The exclusion is removed."
    return ""


def _exclusion_form(data: Any, program: Program, live: Worklist | None) -> ExclusionForm | None:
    """A form on the live patients or, before there are any, on those of the draft's analysis."""
    if live:
        table, explainer = live.ranking().table, live.release.explainer()
    elif analysis := (draft := Draft.objects.of(program)).analysis:
        table, explainer = analysis.ranking().table, draft.explainer(analysis.rule_set())
    else:
        return None
    return ExclusionForm(data, table, Words.of(explainer, table))


def _described(exclusion: Exclusion, form: ExclusionForm | None) -> dict[str, object]:
    if form is None:
        return {"name": exclusion.name}
    return {
        "name": exclusion.name,
        "conditions": form.words.conditions(exclusion.items),
        "patients": int(meeting(exclusion.items, form.table).sum()),
        "problem": why_never_met(exclusion.items, form.table),
    }
