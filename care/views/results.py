"""The Results and Monitoring pages, and their downloads. They count patients, and name none."""

from datetime import date
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.models import Enrollment, Monitoring, Worklist
from care.monitoring.history import findings_of
from care.results import downloads, figures
from care.results.rates import hospital_rates
from scoring.monitoring.findings import EVERYONE, ListFindings, MonitoringFindings
from scoring.report import monitoring as report
from scoring.report.blocks import Section
from scoring.report.html import as_fragment

USUAL_MONTHS = 3
WARNED_ON = {"cohorts:list", "scoring:analyses", "curation:workbench", "care:results"}
"""The pages on which admins and clinicians start. Refresh has the slips in its own report."""


class DatesForm(forms.Form):
    start = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    end = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))

    def clean(self) -> None:
        start, end = self.cleaned_data.get("start"), self.cleaned_data.get("end")
        if start and end and end < start:
            self.add_error("end", "The last date is before the first.")


class LookForm(forms.Form):
    """A choice that is missing, or no longer there, falls back on the most useful one."""

    months = forms.ChoiceField(label="Followed for")
    group = forms.ChoiceField(label="Group to show over time")
    listed = forms.ChoiceField(label="List to show by group")

    def __init__(self, request: HttpRequest, findings: MonitoringFindings) -> None:
        super().__init__()
        self.asked, lists = request.GET, findings.lists[::-1]
        horizons = {look.months: report.horizon_of(look) for _, look in findings.latest_looks()}
        usual = USUAL_MONTHS if USUAL_MONTHS in horizons else min(horizons, default=USUAL_MONTHS)
        self.chosen_months: int = self._choose("months", horizons, usual)
        named = {str(own): own for own in findings.lists}
        newest = next((own for own in lists if self.chosen_months in own.looks), lists[0])
        choices = {"": "The newest with figures"} | {name: name for name in reversed(named)}
        self.chosen: ListFindings = named.get(self._choose("listed", choices, ""), newest)
        groups = {name: name for own in lists for name in own.reach}
        self.chosen_group: str = self._choose("group", groups, EVERYONE)

    def _choose(self, name: str, choices: dict[Any, str], usual: Any) -> Any:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices, field.required = list(choices.items()), False
        field.initial = {str(key): key for key in choices}.get(self.asked.get(name, "-"), usual)
        if not choices:
            del self.fields[name]
        return field.initial


@for_roles(*Role)
def results(request: ProgramRequest, program: Program) -> HttpResponse:
    form, live = DatesForm(request.GET), Worklist.objects.live(program)
    if live is None or not form.is_valid():
        return render(request, "care/results.html", {"worklist": live, "form": form})
    start, end = form.cleaned_data["start"], form.cleaned_data["end"]
    shown = _figures(live, start, end)
    if "download" in request.GET:
        span = [day.isoformat() if day else "" for day in (start, end)]
        return _as_csv("results.csv", downloads.results_file(shown, span))
    context = {
        "worklist": live,
        "form": form,
        "has_dates": bool(start or end),
        "enrolled": Enrollment.objects.filter(program=program, place__isnull=False).count(),
        "to_hand_over": Enrollment.objects.to_hand_over(program.pk).values_list("patient"),
    }
    return render(request, "care/results.html", context | shown)


@for_roles(*Role)
def monitoring(request: ProgramRequest, program: Program) -> HttpResponse:
    live, findings = Worklist.objects.live(program), findings_of(program)
    if live is None or not findings.lists:
        return render(request, "care/monitoring.html", {"worklist": live})
    if "download" in request.GET:
        return _as_csv("monitoring.csv", downloads.monitoring_file(findings))
    form, own = LookForm(request, findings), findings.of_analysis(live.release.analysis_id)
    summary = Section("now", f"The model of release {live.release.number}", report.summary(own))
    details = report.sections(findings, form.chosen, form.chosen_months, form.chosen_group)
    context = {
        "worklist": live,
        "form": form,
        "summary": as_fragment([summary]),
        "details": [as_fragment([each]) for each in details],
        "until": findings.until,
    }
    return render(request, "care/monitoring.html", context)


def slips(request: HttpRequest) -> dict[str, object]:
    """Give the pages in WARNED_ON what the live model's monitoring has found."""
    program, page = getattr(request, "program", None), request.resolver_match
    if not (program and page and page.view_name in WARNED_ON):
        return {}
    live = Monitoring.objects.filter(worklist__program=program, worklist__is_live=True)
    return {"slips": live.values_list("slips", flat=True).first}


def _figures(live: Worklist, start: date | None, end: date | None) -> dict[str, Any]:
    program, dates, findings = live.program, figures.Dates(start, end), findings_of(live.program)
    done = figures.WorkDone(program, dates)
    return {
        "funnel": done.funnel(live),
        "waits": done.waits(),
        "caseloads": figures.caseloads(program),
        "interventions": figures.interventions_used(program, dates),
        "closures": done.closures(),
        "rates": hospital_rates(findings, start, end),
        "is_listed": findings.definition == "listed",
        "source": report.source_of(findings),
    }


def _as_csv(name: str, data: bytes) -> HttpResponse:
    saved_as = {"Content-Disposition": f'attachment; filename="{name}"'}
    return HttpResponse(data, "text/csv; charset=utf-8", headers=saved_as)
