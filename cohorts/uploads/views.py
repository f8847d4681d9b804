"""The upload form, and an upload's preview page."""

import io
from dataclasses import replace

from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal import audit
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from asthma_portal.spreadsheets import to_csv
from cohorts.models import UPLOAD_HOURS, Upload
from cohorts.tables.cells import limits
from cohorts.tables.cells.problems import abridged, by_row, total
from cohorts.tables.previewing.preview import Preview
from cohorts.uploads import actions, choices
from cohorts.uploads.forms import DateForm, UploadForm

PROBLEMS_SHOWN = 100


@for_roles(Role.ADMIN)
def new_upload(request: ProgramRequest, program: Program) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if not form.is_valid():
        context = {"form": form, "limits": limits, "hours": UPLOAD_HOURS}
        return render(request, "cohorts/upload.html", context)
    file, dictionary = form.cleaned_data["file"], form.cleaned_data["dictionary"]
    upload = actions.upload_table(
        data=file,
        name=form.cleaned_data["name"] or file.name,
        as_of=form.cleaned_data["as_of"],
        dictionary=dictionary and dictionary.read(),
        program=program,
        by=request.user,
    )
    return redirect(upload)


@for_roles(Role.ADMIN)
def preview(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    """One address for every step: reading, choosing, importing, and then on to the cohort."""
    upload = upload_in(program, pk)
    if upload.cohort:
        return redirect(upload.cohort)
    seen = upload.preview
    if upload.is_busy or not (seen and seen.profiles):
        if seen and seen.problems:
            _audited_preview(actions.UploadEvent.PREVIEWED, request, upload)
        return render(request, "cohorts/reading.html", {"upload": upload})
    if request.method != "POST":
        return _choices_page(request, upload, seen, DateForm(initial={"as_of": upload.as_of}))
    if request.POST.get("read", "") != choices.sheet_position(seen):
        messages.error(request, "Another sheet was chosen in the meantime. Check its columns.")
        return redirect(upload)
    chosen = replace(seen, columns=choices.posted_columns(seen, request.POST))
    form = DateForm({"as_of": request.POST.get("as_of", upload.as_of)})
    problems = choices.open_questions(chosen)
    if not form.is_valid() or problems:
        return _choices_page(request, upload, replace(chosen, problems=problems), form)
    as_of = form.cleaned_data["as_of"]
    actions.start_import(upload=upload, columns=chosen.columns, as_of=as_of, by=request.user)
    return redirect(upload)


@for_roles(Role.ADMIN)
@require_POST
def choose_sheet(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    upload = upload_in(program, pk)
    names = upload.preview.sheets if upload.preview else ()
    if name := {str(at): name for at, name in enumerate(names)}.get(request.POST.get("sheet", "")):
        actions.choose_sheet(upload=upload, sheet=name, by=request.user)
    return redirect(upload)


@for_roles(Role.ADMIN)
def outcome_values(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    seen = _audited_preview(actions.UploadEvent.PREVIEWED, request, upload_in(program, pk))
    outcome = choices.profile_at(seen, request.GET.get("outcome", ""))
    return render(request, "cohorts/_outcome_values.html", choices.outcome_choices(seen, outcome))


@for_roles(Role.ADMIN)
def problems_file(request: ProgramRequest, program: Program, pk: int) -> FileResponse:
    seen = _audited_preview(actions.UploadEvent.DOWNLOADED, request, upload_in(program, pk))
    data = to_csv(["row", "column", "problem"], by_row(seen.problems))
    return FileResponse(io.BytesIO(data), as_attachment=True, filename="problems.csv")


@for_roles(Role.ADMIN)
@require_POST
def discard(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    actions.discard_upload(upload=upload_in(program, pk), by=request.user)
    messages.success(request, "The upload is discarded, and its file is deleted.")
    return redirect("cohorts:list", program.slug)


def upload_in(program: Program, pk: int) -> Upload:
    return get_object_or_404(
        Upload.objects.select_related("program", "job"), program=program, pk=pk
    )


def _audited_preview(
    event: actions.UploadEvent, request: ProgramRequest, upload: Upload
) -> Preview:
    """The upload's preview. It quotes cells, so each look at it is recorded."""
    if upload.preview is None:
        raise Http404
    audit.record(event, by=request.user, program=upload.program, subject=upload)
    return upload.preview


def _choices_page(
    request: ProgramRequest, upload: Upload, seen: Preview, form: DateForm
) -> HttpResponse:
    _audited_preview(actions.UploadEvent.PREVIEWED, request, upload)
    problems = abridged(seen.problems, PROBLEMS_SHOWN)
    rows = list(choices.rows_of(seen))
    by_name = {row.profile.name: row for row in rows}
    outcome = by_name.get(seen.columns.outcome)
    context = {
        "upload": upload,
        "preview": seen,
        "rows": rows,
        "names": [(row.at, row.profile.name) for row in rows],
        "rare_choices": choices.needs_rare_choices(seen),
        "problems": [(each, by_name.get(each.column)) for each in problems],
        "problem_count": total(problems),
        "form": form,
        "read": choices.sheet_position(seen),
        **choices.outcome_choices(seen, outcome.profile if outcome else None),
    }
    return render(request, "cohorts/preview.html", context)
