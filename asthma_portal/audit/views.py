from django.core.paginator import Paginator
from django.db import models
from django.http import HttpResponse
from django.shortcuts import render

from asthma_portal import audit
from asthma_portal.audit.search import Search, patient_ids
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role

LINES_PER_PAGE = 50


class Event(models.TextChoices):
    SEARCHED = "audit.searched", "Looked up a patient in the audit log"


@for_roles(Role.ADMIN)
def log(request: ProgramRequest, program: Program) -> HttpResponse:
    """The search goes by POST, to keep patient IDs out of addresses."""
    search = Search(request.POST, program)
    page = Paginator(search.events(), LINES_PER_PAGE).get_page(request.POST.get("page"))
    ids = patient_ids(program, [event.patient for event in page])
    lines = [(event, event.patient and ids.get(event.patient)) for event in page]
    if (patient := search.cleaned_data.get("patient")) and page.number == 1:
        audit.record(Event.SEARCHED, by=request.user, program=program, patient=patient)
    return render(request, "audit/log.html", {"search": search, "page": page, "lines": lines})
