"""A release's model card, as a page and as a file, and the form for the site's own text."""

from dataclasses import fields

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from asthma_portal.administration.views import one_post_at_a_time
from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from care.actions.cards import write_card_text
from care.model_card import card_of
from care.models import CardText
from curation.models import Release
from scoring.report.card import SiteText
from scoring.report.html import as_fragment


class CardTextForm(SharedForm, forms.ModelForm):
    class Meta:
        model = CardText
        fields = [each.name for each in fields(SiteText)]
        widgets = dict.fromkeys(fields, forms.Textarea({"rows": 2}))


@for_roles(*Role)
def card(request: ProgramRequest, program: Program, number: int | None = None) -> HttpResponse:
    """Show a release's card. Without a number, it is that of the published one."""
    release = Release.objects.published(program) if number is None else _release(program, number)
    shown = release and as_fragment(card_of(release).sections())
    return render(request, "care/card.html", {"release": release, "card": shown})


@for_roles(*Role)
def card_file(request: ProgramRequest, program: Program, number: int) -> HttpResponse:
    release = _release(program, number)
    document = card_of(release).as_document(f"{program} · {release}")
    saved_as = f'attachment; filename="model_card_release_{number}.html"'
    return HttpResponse(document, headers={"Content-Disposition": saved_as})


@for_roles(Role.ADMIN, Role.CLINICIAN)
@one_post_at_a_time
def card_text(request: ProgramRequest, program: Program, number: int) -> HttpResponse:
    release = _release(program, number)
    form = CardTextForm(request.POST or None, instance=CardText.objects.in_force(release))
    if form.is_valid():
        write_card_text(release=release, text=form.cleaned_data, by=request.user)
        messages.success(request, "The card's text is saved.")
        return redirect("care:card", program.slug, number)
    return render(request, "care/card_text.html", {"release": release, "form": form})


def _release(program: Program, number: int) -> Release:
    own = Release.objects.select_related("analysis__cohort", "by", "program")
    return get_object_or_404(own, program=program, number=number)
