from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from asthma_portal.pages.navigation import links
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role


def home(request: HttpRequest) -> HttpResponse:
    programs = Program.objects.filter(memberships__user=request.user.pk).distinct()
    if len(programs) == 1:
        return redirect("programs:home", programs[0].slug)
    return render(request, "base.html", {"programs": programs})


new_program = home


@for_roles(*Role)
def program_home(request: ProgramRequest, program: Program) -> HttpResponse:
    shown = links(program, request.roles)
    return redirect(shown[0].url) if shown else render(request, "base.html")
