"""Knowledge in and out as one file, which needs no analysis, and a release's rules."""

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
from curation.events import CurationEvent
from curation.forms import ImportForm
from curation.models import Draft, Edit, Release
from curation.views.workbench_page import at_workbench, seen_by
from curation.words import Words
from curation.workbench import Workbench
from rules.items import Binning, Item
from rules.knowledge import Knowledge, read_knowledge, resolve, unknown_features, write_knowledge
from rules.knowledge.conditions import never_met
from rules.knowledge.editing import with_imported
from rules.knowledge.limits import MAX_FILE_BYTES
from rules.knowledge.spans import identity
from scoring.worklist.files import rules_csv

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
    seen = seen_by(request) if form.has_error("file") else Seen.of(draft)
    return render(request, "curation/file.html", {"form": form, "seen": seen})


def _import(request: ProgramRequest, draft: Draft, form: ImportForm) -> Edit | None:
    cohort = Cohort.objects.filter(program=draft.program).order_by("pk").last()
    cohort = draft.analysis.cohort if draft.analysis else cohort
    names = [feature.name for feature in cohort.layout.features] if cohort else []
    upload = form.cleaned_data["file"]
    imported = read_knowledge(upload.read(MAX_FILE_BYTES + 1), names)
    binning = draft.analysis.rule_set().binning if draft.analysis else None
    merge = partial(with_imported, imported=imported, binning=binning)
    edit = edit_draft(
        program=draft.program,
        change=(lambda _: imported) if form.cleaned_data["replace"] else merge,
        summary=f"Imported {upload.name}",
        by=request.user,
        seen=seen_by(request),
    )
    if cohort and (unknown := unknown_features(imported, names)):
        messages.warning(
            request, f"Kept, but not features of “{cohort.name}”: {_first_few(unknown)}."
        )
    for notice in never_met(imported, cohort.table())[:UNKNOWN_SHOWN] if cohort else ():
        messages.warning(request, notice)
    if binning and (others := _other_items(imported, binning)):
        messages.warning(
            request, f"Kept, but not ranges of {draft.analysis}: {_first_few(others)}."
        )
    return edit


def _other_items(imported: Knowledge, binning: Binning) -> list[str]:
    """Describe the items that the file marks, but that this analysis cuts differently."""

    def key(item: Item) -> tuple[str, object]:
        return item.feature, identity(item, binning.scales.get(item.feature))

    here = set(map(key, binning.items))
    words = Words(resolve(imported, binning).wording, binning.scales)
    items = (mark.item for mark in imported.marks if binning.items_of.get(mark.item.feature))
    return [f"“{words.item(item)}”" for item in items if key(item) not in here]


def _first_few(names: list[str]) -> str:
    more = len(names) - UNKNOWN_SHOWN
    return ", ".join(names[:UNKNOWN_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


@for_roles(Role.CLINICIAN)
def export(request: ProgramRequest, program: Program, number: int | None = None) -> HttpResponse:
    release = None if number is None else get_object_or_404(Release, program=program, number=number)
    name = f"{program.slug}-{'draft' if number is None else f'release-{number}'}.toml"
    content = write_knowledge((release or Draft.objects.of(program)).knowledge)
    audit.record(
        CurationEvent.EXPORTED, by=request.user, program=program, subject=release, file=name
    )
    return _download(content, name, "application/toml")


@at_workbench
def release_rules(request: ProgramRequest, bench: Workbench, number: int) -> HttpResponse:
    program = bench.program
    release = get_object_or_404(Release, program=program, number=number)
    name, content = f"{program.slug}-release-{number}-rules.csv", rules_csv(release.explainer())
    audit.record(
        CurationEvent.DOWNLOADED, by=request.user, program=program, subject=release, file=name
    )
    return _download(content, name, "text/csv; charset=utf-8")


def _download(content: bytes, name: str, content_type: str) -> HttpResponse:
    disposition = str(content_disposition_header(True, name))
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
