"""Middleware that ends idle sessions and asks for a second factor."""

import time
from urllib.parse import urlsplit

from allauth.account.authentication import get_authentication_records
from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from asthma_portal.pages.middleware import Respond

SECONDS_BETWEEN_RENEWALS = 30


def idle_timeout(get_response: Respond) -> Respond:
    """End a session SESSION_COOKIE_AGE after the user's last action. Polling is no action."""

    def respond(request: HttpRequest) -> HttpResponse:
        if refusal := _refuse_stale_page(request):
            return refusal
        if request.user.is_authenticated and "X-Polling" not in request.headers:
            _renew_session(request)
        response = get_response(request)
        if "HX-Request" in request.headers and _asks_to_sign_in(response):
            page = urlsplit(request.headers.get("HX-Current-URL", "/")).path
            return HttpResponseClientRedirect(redirect_to_login(page).url)
        return response

    return respond


def _refuse_stale_page(request: HttpRequest) -> HttpResponse | None:
    """Refuse a page whose user is no longer signed in, without replacing it or its text."""
    by_script = request.headers.get("X-Shown-To")
    shown_to = by_script or request.POST.get("shown_to")
    if not shown_to or shown_to == str(request.user.pk):
        return None
    # Or the answer would delete the cookie, which another tab may have renewed by then.
    request.COOKIES.pop(settings.SESSION_COOKIE_NAME, None)
    if by_script:
        return JsonResponse({"someone_else": request.user.is_authenticated}, status=401)
    return HttpResponse(status=204)


def _renew_session(request: HttpRequest) -> None:
    """Move the session's expiry, but only now and then, so that most pages write nothing."""
    if time.time() - request.session.get("renewed", 0) > SECONDS_BETWEEN_RENEWALS:
        request.session["renewed"] = time.time()


def _asks_to_sign_in(response: HttpResponse) -> bool:
    return response.get("Location", "").startswith(reverse("account_login"))


def require_totp(get_response: Respond) -> Respond:
    """Under REQUIRE_TOTP, keep a user with only a password to the account pages."""

    def respond(request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/accounts/") and lacks_second_factor(request):
            return redirect("mfa_activate_totp")
        return get_response(request)

    return respond


def lacks_second_factor(request: HttpRequest) -> bool:
    """Whether the user must still set up a second factor.

    With single sign-on, the second factor is the identity provider's business.
    """
    if not (settings.REQUIRE_TOTP and request.user.is_authenticated):
        return False
    methods = {record["method"] for record in get_authentication_records(request, request.user)}
    return "socialaccount" not in methods and not is_mfa_enabled(request.user)
