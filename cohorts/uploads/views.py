from dataclasses import replace

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal import audit
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.models import UPLOAD_HOURS, Upload
from cohorts.tables import limits
from cohorts.tables.preview import Preview
from cohorts.uploads import actions, choices
from cohorts.uploads.forms import UploadForm

PROBLEMS_SHOWN = 100


@for_roles(Role.ADMIN)
def new_upload(request: ProgramRequest, program: Program) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if not form.is_valid():
        context = {"form": form, "limits": limits, "hours": UPLOAD_HOURS}
        return render(request, "cohorts/upload.html", context)
    file, dictionary = form.cleaned_data["file"], form.cleaned_data["dictionary"]
    upload = actions.upload_table(
        data=file.read(),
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
    if upload.is_busy or not (upload.preview and upload.preview.profiles):
        return render(request, "cohorts/reading.html", {"upload": upload})
    if request.method != "POST":
        return _choices_page(request, upload, upload.preview)
    chosen = replace(upload.preview, columns=choices.posted_columns(upload.preview, request.POST))
    if problems := choices.open_questions(chosen):
        return _choices_page(request, upload, replace(chosen, problems=problems))
    actions.start_import(upload=upload, columns=chosen.columns, by=request.user)
    return redirect(upload)


@for_roles(Role.ADMIN)
def outcome_values(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    if (seen := upload_in(program, pk).preview) is None:
        raise Http404
    outcome = choices.profile_at(seen, request.GET.get("outcome", ""))
    return render(request, "cohorts/_outcome_values.html", choices.outcome_choices(seen, outcome))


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


def _choices_page(request: ProgramRequest, upload: Upload, seen: Preview) -> HttpResponse:
    audit.record(actions.Event.PREVIEWED, by=request.user, program=upload.program, subject=upload)
    rows = list(choices.rows_of(seen))
    by_name = {row.profile.name: row for row in rows}
    outcome = by_name.get(seen.columns.outcome)
    context = {
        "upload": upload,
        "preview": seen,
        "rows": rows,
        "names": [(row.at, row.profile.name) for row in rows],
        "rare_choices": choices.needs_rare_choices(seen),
        "problems": [(each, by_name.get(each.column)) for each in seen.problems[:PROBLEMS_SHOWN]],
        **choices.outcome_choices(seen, outcome.profile if outcome else None),
    }
    return render(request, "cohorts/preview.html", context)
