"""Middleware that forbids caching of pages."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils.cache import add_never_cache_headers

Respond = Callable[[HttpRequest], HttpResponse]


def never_stored(get_response: Respond) -> Respond:
    """Forbid browsers and proxies to keep a response, as any page may show a patient."""

    def respond(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        add_never_cache_headers(response)
        return response

    return respond
