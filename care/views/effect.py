"""The program's effect, and the admin's pages for its draw. They count patients, and name none."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from asthma_portal.errors import InputError
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions import draws
from care.effect.findings import findings
from care.effect.forms import ApprovalForm, DrawPlanForm, StopDrawForm
from care.effect.power import MOST_YEARS, Forecast
from care.forms import errors_as_text, sent_key
from care.models import DrawPlan, Worklist

YEARS_SHOWN = (1, 2, 3, 5, MOST_YEARS)


@for_roles(*Role)
def effect(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the latest draw, or the earlier one that `draw` names."""
    plans = list(
        DrawPlan.objects.filter(program=program).select_related("started_by", "stopped_by")
    )
    live = Worklist.objects.live(program)
    context: dict[str, Any] = {"may_plan": not any(each.is_running for each in plans)}
    if plans and live:
        plan = next((each for each in plans if each.pk == sent_key(request.GET, "draw")), plans[0])
        context |= {
            "plan": plan,
            "others": [each for each in plans if each != plan],
            "found": findings(plan, live),
            "stop_form": StopDrawForm(initial={"plan_id": plan.pk}),
        }
    return render(request, "care/effect.html", context)


@for_roles(Role.ADMIN)
def plan_draw(request: ProgramRequest, program: Program) -> HttpResponse:
    """Forecast the plan in the address. A post to that same address approves it."""
    form = DrawPlanForm(DrawPlanForm.defaults() | request.GET.dict())
    approval = ApprovalForm(request.POST or None)
    context: dict[str, Any] = {"form": form, "approval": approval}
    try:
        live = draws.worklist_to_draw(program)
        if form.is_valid():
            plan, forecast = form.planned(program, live)
            if approval.is_valid():
                plan.approved_by = approval.cleaned_data["approved_by"]
                plan.visit_cost = approval.cleaned_data["visit_cost"]
                draws.start_draw(plan=plan, by=request.user)
                messages.success(request, "The draw is on, and the worklist now follows it.")
                return redirect("care:effect", program.slug)
            context |= _outlook(plan, forecast) | {"worklist": live}
    except InputError as refusal:
        context["problem"] = str(refusal)
    return render(request, "care/plan_draw.html", context)


@for_roles(Role.ADMIN)
@require_POST
def stop_draw(request: ProgramRequest, program: Program) -> HttpResponse:
    form = StopDrawForm(request.POST)
    try:
        if not form.is_valid():
            raise InputError(errors_as_text(form))
        draws.stop_draw(program=program, by=request.user, **form.cleaned_data)
        messages.success(request, "The draw is stopped, and nobody is waiting.")
    except InputError as refusal:
        messages.error(request, str(refusal))
    return redirect("care:effect", program.slug)


def _outlook(plan: DrawPlan, forecast: Forecast) -> dict[str, Any]:
    hoped = plan.reduction_percent / 100
    return {
        "plan": plan,
        "forecast": forecast,
        "years_needed": forecast.years_needed(hoped),
        "most_years": MOST_YEARS,
        "spans": [
            (n, forecast.patients(n), forecast.smallest_reduction(n), forecast.power(hoped, n))
            for n in YEARS_SHOWN
        ],
    }
