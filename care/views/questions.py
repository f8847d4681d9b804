"""The questions that wait for a clinician."""

from django.http import HttpResponse
from django.shortcuts import render

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.patients.reading import Reader


@for_roles(Role.CLINICIAN)
def questions(request: ProgramRequest, program: Program) -> HttpResponse:
    waiting = Reader(program, request.user).open_questions()
    return render(request, "care/questions.html", {"questions": waiting})
