"""Scoring new data with the published release, accepting what was held back, and going back."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal.days import day_of
from asthma_portal.errors import InputError
from asthma_portal.jobs.models import Job
from asthma_portal.plurals import count_of
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions.refreshes import accept_refresh, start_refresh, start_undo
from care.models import Refresh, Worklist
from care.models.worklists import LONGEST_REASON
from cohorts.models import Cohort
from curation.models import Release

PER_PAGE = 15


class RefreshCohortField(forms.ModelChoiceField[Cohort]):
    def label_from_instance(self, cohort: Cohort) -> str:
        count = cohort.current_patients
        patients = "" if count is None else f", {count_of(count, 'current patient')}"
        return f"{cohort.name} (as of {day_of(cohort.as_of)}{patients})"


class RefreshForm(forms.Form):
    def __init__(self, request: ProgramRequest) -> None:
        super().__init__(request.POST or None, initial={"cohort": request.GET.get("cohort")})
        cohorts = Cohort.objects.filter(program=request.program).defer("layout_json")
        self.fields["cohort"] = RefreshCohortField(
            cohorts, empty_label=None, label="Cohort to score"
        )


class AcceptForm(forms.Form):
    reason = forms.CharField(label="Why is this data right?", max_length=LONGEST_REASON)


@for_roles(Role.ADMIN)
def refresh(request: ProgramRequest, program: Program) -> HttpResponse:
    form, release = RefreshForm(request), Release.objects.published(program)
    if release and form.is_valid():
        try:
            start_refresh(cohort=form.cleaned_data["cohort"], by=request.user)
        except InputError as refusal:
            messages.error(request, str(refusal))
        return redirect("care:refresh", program.slug)
    live = Worklist.objects.live(program)
    refreshes = Refresh.objects.filter(program=program).select_related("by", "job", "accepted_by")
    latest = refreshes.first()
    undone = refreshes.filter(undone_at__gte=live.job.created_at).first() if live else None
    context = {
        "form": form,
        "release": release,
        "worklist": live,
        "current": live.refresh if live else None,
        "held": latest if latest and latest.is_held and latest.cohort_id else None,
        "accept_form": AcceptForm(),
        "undone": undone,
        "job": Job.objects.filter(program=program, kind__startswith="care.").first(),
        "page": Paginator(refreshes, PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "care/refresh.html", context)


@for_roles(Role.ADMIN)
@require_POST
def accept(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    held, form = get_object_or_404(Refresh, program=program, pk=pk), AcceptForm(request.POST)
    try:
        reason = form.cleaned_data["reason"] if form.is_valid() else ""
        accept_refresh(refresh=held, reason=reason, by=request.user)
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("care:refresh", program.slug)


@for_roles(Role.ADMIN)
@require_POST
def undo(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    try:
        start_undo(refresh=get_object_or_404(Refresh, program=program, pk=pk), by=request.user)
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("care:refresh", program.slug)
