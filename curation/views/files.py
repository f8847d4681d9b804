"""Knowledge in and out as one file. Neither needs an analysis."""

from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.models import Cohort
from curation.actions import Seen, edit_draft
from curation.events import Event
from curation.forms import ImportForm
from curation.models import Draft, Edit, Release
from curation.views.frame import seen_by
from rules.knowledge import read_knowledge, unknown_features, write_knowledge
from rules.knowledge.editing import with_imported
from rules.knowledge.limits import MAX_FILE_BYTES

UNKNOWN_SHOWN = 10


@for_roles(Role.CLINICIAN)
def file(request: ProgramRequest, program: Program) -> HttpResponse:
    draft = Draft.objects.of(program)
    form = ImportForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        try:
            edit = _import(request, draft, form)
        except InputError as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, f"{edit}." if edit else "The draft already holds all of it.")
            if edit and draft.analysis:
                return redirect("curation:edit", program.slug, edit.version)
            return redirect(request.path)
    return render(request, "curation/file.html", {"form": form, "seen": Seen.of(draft)})


def _import(request: ProgramRequest, draft: Draft, form: ImportForm) -> Edit | None:
    cohort = Cohort.objects.filter(program=draft.program).order_by("pk").last()
    cohort = draft.analysis.cohort if draft.analysis else cohort
    names = [feature.name for feature in cohort.layout.features] if cohort else []
    upload = form.cleaned_data["file"]
    imported = read_knowledge(upload.read(MAX_FILE_BYTES + 1), names)
    merge = partial(with_imported, imported=imported)
    edit = edit_draft(
        program=draft.program,
        change=(lambda _: imported) if form.cleaned_data["replace"] else merge,
        summary=f"Imported {upload.name}",
        by=request.user,
        seen=seen_by(request),
    )
    if cohort and (unknown := unknown_features(imported, names)):
        more = len(unknown) - UNKNOWN_SHOWN
        listed = ", ".join(unknown[:UNKNOWN_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        messages.warning(request, f"Kept, but not features of “{cohort.name}”: {listed}.")
    return edit


@for_roles(Role.CLINICIAN)
def export(request: ProgramRequest, program: Program, number: int | None = None) -> HttpResponse:
    source: Draft | Release = Draft.objects.of(program)
    if number is not None:
        source = get_object_or_404(Release, program=program, number=number)
    name = f"{program.slug}-{'draft' if number is None else f'release-{number}'}.toml"
    response = HttpResponse(write_knowledge(source.knowledge), "application/toml")
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    audit.record(Event.EXPORTED, by=request.user, program=program, file=name)
    return response
