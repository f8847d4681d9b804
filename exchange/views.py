"""The Integrations page."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from asthma_portal.programs.access import ProgramRequest, for_roles
from asthma_portal.programs.models import Program, Role
from exchange import actions
from exchange.forms import SwitchForm, TokenForm
from exchange.models import Interface, Token

PATHS = {Interface.API: "/api/v1/", Interface.FHIR: "/fhir/", Interface.CDS: "/cds-services"}


def integrations_page(request: ProgramRequest, **sent: Any) -> HttpResponse:
    """Draw the page. `sent` replaces parts of its context, as a form with errors does."""
    program = request.program
    context = {
        "interfaces": [
            (each, request.build_absolute_uri(path), each.is_on(program))
            for each, path in PATHS.items()
        ],
        "tokens": Token.objects.filter(program=program).select_related("made_by").order_by("-pk"),
        "token_form": TokenForm(),
    }
    return render(request, "exchange/integrations.html", context | sent)


@for_roles(Role.ADMIN)
def integrations(request: ProgramRequest, program: Program) -> HttpResponse:
    return integrations_page(request)


@for_roles(Role.ADMIN)
@require_POST
def switch(request: ProgramRequest, program: Program) -> HttpResponse:
    form = SwitchForm(request.POST)
    if not form.is_valid():
        raise BadRequest("There is no such interface.")
    asked = form.cleaned_data
    actions.set_interface(program=program, by=request.user, **asked)
    messages.success(request, f"{asked['interface'].label} is {'on' if asked['on'] else 'off'}.")
    return redirect("exchange:integrations", program.slug)


@for_roles(Role.ADMIN)
@require_POST
def tokens(request: ProgramRequest, program: Program) -> HttpResponse:
    """Make a token. The answer shows it, since a redirect would leave it in the session."""
    form = TokenForm(request.POST)
    if not form.is_valid():
        return integrations_page(request, token_form=form)
    token, secret = actions.make_token(program=program, by=request.user, **form.cleaned_data)
    return integrations_page(request, new_token=token, secret=secret)


@for_roles(Role.ADMIN)
@require_POST
def revoke(request: ProgramRequest, program: Program, pk: int) -> HttpResponse:
    token = get_object_or_404(Token, program=program, pk=pk)
    actions.revoke_token(token=token, by=request.user)
    messages.success(request, f"The token “{token}” is revoked.")
    return redirect("exchange:integrations", program.slug)
