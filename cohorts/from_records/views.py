"""The pages that take an extract, and that show why one was refused."""

from dataclasses import asdict, replace

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render

from asthma_portal import audit
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from cohorts.from_records.actions import options_like
from cohorts.from_records.forms import ZIP_MB, ExtractForm, OptionsForm
from cohorts.models import UPLOAD_HOURS, Cohort
from cohorts.omop.tables import LAYOUT
from cohorts.records.options import BuildOptions
from cohorts.uploads import actions
from cohorts.uploads.views import upload_in


@for_roles(Role.ADMIN)
def new_extract(request: ProgramRequest, program: Program) -> HttpResponse:
    if request.method == "POST":
        form = ExtractForm(request.POST, request.FILES)
    else:
        form = ExtractForm(initial=asdict(_remembered(program)))
    if not form.is_valid():
        optional = [table for table in LAYOUT.tables if table not in LAYOUT.required]
        context = {"layout": LAYOUT, "optional": optional, "limit": ZIP_MB, "hours": UPLOAD_HOURS}
        return render(request, "cohorts/records/new.html", {"form": form, **context})
    file = form.cleaned_data["file"]
    upload = actions.upload_table(
        data=file.read(),
        name=form.cleaned_data["name"] or file.name,
        options=form.options(),
        program=program,
        by=request.user,
    )
    return redirect(upload)


@for_roles(Role.ADMIN)
def extract(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    """One address while the cohort is built, if it is refused, and then on to the cohort."""
    upload = upload_in(program, pk)
    if not upload.options_json:
        raise Http404
    if upload.cohort:
        return redirect(upload.cohort)
    if upload.is_busy or not upload.refusal:
        return render(request, "cohorts/reading.html", {"upload": upload})
    form = OptionsForm(request.POST or None, initial=asdict(upload.options))
    if not form.is_valid():
        audit.record(
            actions.UploadEvent.PREVIEWED, by=request.user, program=program, subject=upload
        )
        return render(request, "cohorts/records/refused.html", {"upload": upload, "form": form})
    actions.build_again(upload=upload, options=form.options(), by=request.user)
    return redirect(upload)


def _remembered(program: Program) -> BuildOptions:
    """Not the first year: one that suited a refresh would leave an analysis nothing to learn.

    Nor leave to go on past unclear records, which each extract must be given anew.
    """
    latest = Cohort.objects.filter(program=program).exclude(report_json="").first()
    options = options_like(latest) if latest else BuildOptions()
    return replace(options, first_year=None, accept_unclear=False)
