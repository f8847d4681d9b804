"""Scoring new data with the published release, and going back."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal.errors import InputError
from asthma_portal.jobs.models import Job
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions.refreshes import start_refresh, start_undo
from care.models import Refresh, Worklist
from cohorts.models import Cohort
from curation.models import Release

PER_PAGE = 15


class CohortField(forms.ModelChoiceField[Cohort]):
    def label_from_instance(self, cohort: Cohort) -> str:
        return f"{cohort.name} (as of {cohort.as_of:%b %-d, %Y}, {cohort.current:,} current rows)"


class RefreshForm(forms.Form):
    def __init__(self, request: ProgramRequest) -> None:
        super().__init__(request.POST or None, initial={"cohort": request.GET.get("cohort")})
        cohorts = Cohort.objects.filter(program=request.program).defer("layout_json")
        self.fields["cohort"] = CohortField(cohorts, empty_label=None, label="Cohort to score")


@for_roles(Role.ADMIN)
def refresh(request: ProgramRequest, program: Program) -> HttpResponse:
    form, release = RefreshForm(request), Release.objects.published(program)
    if release and form.is_valid():
        start_refresh(cohort=form.cleaned_data["cohort"], by=request.user)
        return redirect("care:refresh", program.slug)
    live = Worklist.objects.live(program)
    refreshes = Refresh.objects.filter(program=program).select_related("by", "job")
    context = {
        "form": form,
        "release": release,
        "worklist": live,
        "current": live.refresh if live else None,
        "job": Job.objects.filter(program=program, kind__startswith="care.").first(),
        "page": Paginator(refreshes, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "care/refresh.html", context)


@for_roles(Role.ADMIN)
@require_POST
def undo(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    try:
        start_undo(refresh=get_object_or_404(Refresh, program=program, pk=pk), by=request.user)
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("care:refresh", program.slug)
