"""The pages that take an extract, ask how to build its cohort, and show why one was refused."""

from dataclasses import replace

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from asthma_portal import audit
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.from_records.actions import options_like
from cohorts.from_records.forms import ZIP_MB, ExtractForm, OptionsForm
from cohorts.models import UPLOAD_HOURS, Cohort
from cohorts.plain.tables import columns_by_file
from cohorts.records.options import BuildOptions
from cohorts.source_kinds import SourceKind
from cohorts.uploads import actions
from cohorts.uploads.views import upload_in

COHORTS_REMEMBERED = 20


@for_roles(Role.ADMIN)
def new_extract(request: ProgramRequest, program: Program) -> HttpResponse:
    form = ExtractForm(request.POST, request.FILES) if request.method == "POST" else ExtractForm()
    if not form.is_valid():
        context = {"form": form, "limit": ZIP_MB, "hours": UPLOAD_HOURS, "plain": columns_by_file()}
        return render(request, "cohorts/records/new.html", context)
    upload = actions.upload_table(
        data=form.cleaned_data["file"],
        name=form.cleaned_data["name"] or form.cleaned_data["file"].name,
        kind=form.kind,
        program=program,
        by=request.user,
    )
    return redirect(upload)


@for_roles(Role.ADMIN)
def extract(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    """One address for the options, the build, any refusal, and then on to the cohort."""
    upload = upload_in(program, pk)
    if not upload.kind:
        raise Http404
    if upload.cohort:
        return redirect(upload.cohort)
    if upload.is_busy or (upload.job and not upload.refusal):
        return render(request, "cohorts/reading.html", {"upload": upload})
    initial = upload.options if upload.job else _remembered(program, upload.kind)
    form = OptionsForm(request.POST or None, upload.kind, initial)
    if form.is_valid():
        actions.start_build(upload=upload, options=form.options(), by=request.user)
        return redirect(upload)
    if upload.refusal:
        audit.record(
            actions.UploadEvent.PREVIEWED, by=request.user, program=program, subject=upload
        )
    return render(request, "cohorts/records/options.html", {"upload": upload, "form": form})


def _remembered(program: Program, kind: SourceKind) -> BuildOptions:
    """Not the first year: one that suited a refresh would leave an analysis nothing to learn.

    Nor leave to go on past unclear records, which each extract must be given anew.
    """
    built = Cohort.objects.filter(program=program).exclude(report_json="").only("report_json")
    options = options_like(built[:COHORTS_REMEMBERED], kind)
    return replace(options, first_year=None, accept_unclear=False)
