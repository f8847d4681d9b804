"""The Results page. It counts patients, and names none."""

from django.http import HttpResponse
from django.shortcuts import render

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.models import Enrollment, Worklist
from care.results import figures


@for_roles(*Role)
def results(request: ProgramRequest, program: Program) -> HttpResponse:
    live = Worklist.objects.live(program)
    if live is None:
        return render(request, "care/results.html")
    context = {
        "worklist": live,
        "enrolled": Enrollment.objects.filter(program=program, place__isnull=False).count(),
        "to_hand_over": Enrollment.objects.to_hand_over(program.pk).values_list("patient"),
        "funnel": figures.funnel(live),
        "waits": figures.waits(program),
        "caseloads": figures.caseloads(program),
        "interventions": figures.interventions_used(program),
        "closures": figures.closures(program),
    }
    return render(request, "care/results.html", context)
