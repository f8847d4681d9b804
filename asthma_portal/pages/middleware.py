import time
from collections.abc import Callable
from urllib.parse import urlsplit

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.cache import add_never_cache_headers
from django_htmx.http import HttpResponseClientRedirect

Respond = Callable[[HttpRequest], HttpResponse]
SECONDS_BETWEEN_RENEWALS = 30


def never_stored(get_response: Respond) -> Respond:
    """Any page may show a patient, so no browser or proxy may keep one."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return respond


def idle_timeout(get_response: Respond) -> Respond:
    """A session lasts SESSION_COOKIE_AGE past the user's last action. Polling is no action."""

    def respond(request: HttpRequest) -> HttpResponse:
        if request.user.is_authenticated and "X-Polling" not in request.headers:
            _renew_session(request)
        response = get_response(request)
        if "HX-Request" in request.headers and _asks_to_sign_in(response):
            page = urlsplit(request.headers.get("HX-Current-URL", "/")).path
            return HttpResponseClientRedirect(redirect_to_login(page).url)
        return response

    return respond


def _renew_session(request: HttpRequest) -> None:
    """Saving a session moves its expiry. Not saving it every time keeps most pages read-only."""
    if time.time() - request.session.get("renewed", 0) > SECONDS_BETWEEN_RENEWALS:
        request.session["renewed"] = time.time()


def _asks_to_sign_in(response: HttpResponse) -> bool:
    return response.get("Location", "").startswith(reverse("account_login"))
