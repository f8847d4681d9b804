"""The audit log's page."""

import re
import secrets

from django.contrib import messages
from django.db import models
from django.http import HttpResponse
from django.shortcuts import redirect, render

from asthma_portal import audit
from asthma_portal.audit.models import AuditEvent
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
    before = _line(request.GET.get("before", ""))
    events = search.latest(LINES_PER_PAGE + 1, before)
    ids = patient_ids(program, [event.patient for event in events])
    lines = [(event, event.patient and ids.get(event.patient)) for event in events[:LINES_PER_PAGE]]
    if patient := search.cleaned_data.get("patient"):
        audit.record(AuditLogEvent.SEARCHED, by=request.user, program=program, patient=patient)
    older = events[-2].pk if len(events) > LINES_PER_PAGE else None
    context = {"search": search, "lines": lines, "before": before, "older": older}
    return render(request, "audit/log.html", context)


def _line(number: str) -> AuditEvent | None:
    return (
        AuditEvent.objects.filter(pk=number).first()
        if re.fullmatch("[0-9]{1,18}", number)
        else None
    )


def _remember(request: ProgramRequest) -> str:
    name = secrets.token_hex(8)
    asked = {field: request.POST.get(field, "") for field in AuditSearchForm.base_fields}
    kept = [*request.session.get("audit_searches", {}).items(), (name, asked)]
    request.session["audit_searches"] = dict(kept[-SEARCHES_KEPT:])
    return name
