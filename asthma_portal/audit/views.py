"""The audit log's page."""

import secrets

from django.contrib import messages
from django.core.paginator import Paginator
from django.db import models
from django.http import HttpResponse
from django.shortcuts import redirect, render

from asthma_portal import audit
from asthma_portal.audit.search import AuditSearchForm, patient_ids
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role

LINES_PER_PAGE = 50
SEARCHES_KEPT = 30


class AuditLogEvent(models.TextChoices):
    SEARCHED = "audit.searched", "Looked up a patient in the audit log"


@for_roles(Role.ADMIN)
def log(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the audit log, or a search of it.

    A search is posted, and kept in the session. Its address holds only a random name for it.
    """
    if request.method == "POST":
        return redirect(f"{request.path}?search={_remember(request)}")
    kept, name = request.session.get("audit_searches", {}), request.GET.get("search")
    if name and name not in kept:
        messages.info(request, "That search is no longer kept, so this is the whole log.")
        return redirect("audit:log", program.slug)
    search = AuditSearchForm(kept.get(name, {}), program)
    page = Paginator(search.events(), LINES_PER_PAGE).get_page(request.GET.get("page"))
    ids = patient_ids(program, [event.patient for event in page])
    lines = [(event, event.patient and ids.get(event.patient)) for event in page]
    if (patient := search.cleaned_data.get("patient")) and page.number == 1:
        audit.record(AuditLogEvent.SEARCHED, by=request.user, program=program, patient=patient)
    return render(request, "audit/log.html", {"search": search, "page": page, "lines": lines})


def _remember(request: ProgramRequest) -> str:
    name = secrets.token_hex(8)
    asked = {field: request.POST.get(field, "") for field in AuditSearchForm.base_fields}
    kept = [*request.session.get("audit_searches", {}).items(), (name, asked)]
    request.session["audit_searches"] = dict(kept[-SEARCHES_KEPT:])
    return name
