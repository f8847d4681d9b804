"""The admin's page about the EHR, and the preview of a card."""

import json
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST
from markdown_it import MarkdownIt

from asthma_portal.administration.views import one_post_at_a_time
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.models import EhrSettings, Entry
from care.patients.reading import Reader
from exchange.cds import actions, sample
from exchange.cds.cards import card_json, gets_a_card, read_card
from exchange.cds.forms import EhrForm, EhrSettingsForm
from exchange.models import Ehr, Interface

MARKDOWN = MarkdownIt("commonmark", {"html": False})


@for_roles(Role.ADMIN)
@one_post_at_a_time
def ehr(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the settings and the registered EHRs. A post names its form by `verb`."""
    verb, stored = request.POST.get("verb"), EhrSettings.objects.of(program)
    form = EhrSettingsForm(request.POST if verb == "save" else None, instance=stored)
    adding = EhrForm(request.POST if verb == "register" else None)
    if form.is_valid():
        actions.save_ehr_settings(settings=form.instance, by=request.user)
        return _done(request, "The settings are saved.")
    if adding.is_valid():
        added = actions.register_ehr(program=program, by=request.user, **adding.cleaned_data)
        return _done(request, f"{added} is registered.")
    context = {
        "form": form,
        "adding": adding,
        "ehrs": Ehr.objects.filter(program=program).order_by("pk"),
        "is_on": Interface.CDS.is_on(program),
    }
    return render(request, "exchange/ehr/settings.html", context)


@for_roles(Role.ADMIN)
@require_POST
def remove(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    removed = get_object_or_404(Ehr, program=program, pk=pk)
    actions.remove_ehr(ehr=removed, by=request.user)
    return _done(request, f"{removed} is removed, and gets no more cards.")


@for_roles(*Role)
def sample_card(request: ProgramRequest, program: Program) -> HttpResponse:
    """Show the card of a made-up patient, since an admin may not open a real one."""
    entry = sample.made_up_entry(program)
    return _preview(request, entry, card_json(request, entry, sample.EXPLANATION))


@for_roles(Role.CARE_MANAGER, Role.CLINICIAN)
def patient_card(request: ProgramRequest, program: Program, key: UUID) -> HttpResponse:
    if (entry := Entry.objects.live(program, key)) is None:
        raise Http404
    reader = Reader(program, request.user)
    card = read_card(request, reader, entry).json if gets_a_card(entry) else {}
    return _preview(request, entry, card)


def _preview(request: ProgramRequest, entry: Entry, card: dict[str, Any]) -> HttpResponse:
    context = {
        "entry": entry,
        "card": card,
        "detail": mark_safe(MARKDOWN.render(card.get("detail", ""))),
        "json": json.dumps(card, indent=2, ensure_ascii=False),
        "is_on": Interface.CDS.is_on(request.program),
    }
    return render(request, "exchange/ehr/card.html", context)


def _done(request: ProgramRequest, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("exchange:ehr", request.program.slug)
