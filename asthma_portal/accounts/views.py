"""The session check that open pages poll, and the page for a failed identity provider."""

import logging
from datetime import timedelta
from functools import wraps

from django import forms
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.utils import timezone

from asthma_portal.accounts.middleware import lacks_second_factor
from asthma_portal.programs.access import ProgramRequest, View
from asthma_portal.programs.models import Role

logger = logging.getLogger(__name__)


class OpenPage(forms.Form):
    """The roles that a page is for, and the seconds since its user last typed or clicked."""

    program = forms.SlugField(required=False)
    role = forms.MultipleChoiceField(choices=Role.choices, required=False)
    quiet = forms.FloatField(min_value=0, required=False)


def session(request: ProgramRequest) -> HttpResponse:
    """Tell an open page the session's seconds left, and whether it may stay open."""
    form = OpenPage(request.GET)
    if not form.is_valid():
        raise BadRequest
    page, now = form.cleaned_data, timezone.now()
    own = Session.objects.filter(pk=request.session.session_key)
    if page["quiet"] is not None and page["quiet"] < settings.SESSION_COOKIE_AGE:
        # Saving the whole session would undo what a request beside this one has put in it.
        end = now + timedelta(seconds=settings.SESSION_COOKIE_AGE - page["quiet"])
        own.filter(expire_date__lt=end).update(expire_date=end)
    left = (own.values_list("expire_date", flat=True).first() or now) - now
    held = request.user.memberships.filter(program__slug=page["program"], role__in=page["role"])
    allowed = not page["program"] or (held.exists() and not lacks_second_factor(request))
    return JsonResponse({"seconds": left.total_seconds(), "allowed": allowed})


def provider_may_fail(view: View) -> View:
    """Show an error page if the identity provider cannot be reached.

    allauth lets an error escape when it cannot get, or cannot read, the provider's settings.
    """

    @wraps(view)
    def guarded(request: HttpRequest, provider_id: str) -> HttpResponseBase:
        try:
            return view(request, provider_id)
        except (OSError, KeyError):  # The errors of `requests` are OSErrors.
            logger.exception("The identity provider did not answer as expected.")
            return render(request, "socialaccount/authentication_error.html", status=503)

    return guarded
