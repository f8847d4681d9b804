"""The list of features, the draft's history, and the choice of analysis."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from curation import actions
from curation.actions.drafts import undoable
from curation.advice import advise
from curation.differences import differences
from curation.models import Edit
from curation.views.workbench_page import at_workbench, finished_analyses, page, page_of, seen_by
from curation.workbench import Workbench
from scoring.models import Analysis

EDITS_PER_PAGE = 30
CHANGES_PER_PAGE = 100


@at_workbench
def workbench(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    unbinned = bench.binning.unbinned
    return page(
        request,
        bench,
        "workbench",
        advice=advise(bench),
        resume_at=bench.resume_at(request.user),
        unbinned=[(each, unbinned[each.name]) for each in bench.features if each.name in unbinned],
        analyses=finished_analyses(bench.program),
    )


@for_roles(Role.CLINICIAN)
@require_POST
def move(request: ProgramRequest, program: Program) -> HttpResponse:
    chosen = request.POST.get("to", "")
    number = int(chosen) if chosen.isdecimal() and len(chosen) < 19 else 0
    analysis = get_object_or_404(Analysis.objects.finished(), program=program, pk=number)
    try:
        actions.move_draft(analysis=analysis, by=request.user)
        messages.success(request, f"The draft is now on {analysis}.")
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("curation:workbench", program.slug)


@at_workbench
def history(request: ProgramRequest, bench: Workbench) -> HttpResponse:
    edits = Edit.objects.filter(program=bench.program).select_related("by", "undone_by")
    listed = page_of(request, edits, EDITS_PER_PAGE)
    last = undoable(bench.program, request.user).first()
    return page(request, bench, "history", page=listed, last=last)


@at_workbench
def edit(request: ProgramRequest, bench: Workbench, version: int) -> HttpResponse:
    found = get_object_or_404(Edit, program=bench.program, version=version)
    changes = differences(*found.applied, bench.words)
    return page(
        request, bench, "edit", edit=found, page=page_of(request, changes, CHANGES_PER_PAGE)
    )


@for_roles(Role.CLINICIAN)
@require_POST
def undo(request: ProgramRequest, program: Program) -> HttpResponse:
    try:
        undone = actions.undo(program=program, by=request.user, seen=seen_by(request))
        messages.success(request, f"Undid: {undone}.")
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("curation:history", program.slug)
