"""Answer machines ahead of the session, sign-in, CSRF and double posts, which are for browsers."""

import logging
from collections.abc import Callable

from django.core.exceptions import BadRequest, SuspiciousOperation
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.http.multipartparser import MultiPartParserError
from django.urls import is_valid_path, resolve

from asthma_portal.files.models import DamagedFile
from asthma_portal.pages.middleware import Respond
from asthma_portal.programs.models import Program
from exchange.access import Denied
from exchange.fhir.views import fhir_error

LARGEST_BODY = 2**20
log = logging.getLogger(__name__)


def plain_error(status: int, message: str) -> HttpResponse:
    return JsonResponse({"status": status, "detail": message}, status=status)


# Where machines call, and how an error is written there.
ROOTS: dict[str, Callable[[int, str], HttpResponse]] = {
    "/api/v1/": plain_error,
    "/fhir/": fhir_error,
    "/cds-services/": plain_error,
}


def answer_machines(get_response: Respond) -> Respond:
    """Call a machine's view directly, so that its request has no session and no user."""

    def respond(request: HttpRequest) -> HttpResponse:
        root = next((each for each in ROOTS if f"{request.path_info}/".startswith(each)), None)
        if root is None or _is_a_page(request):
            return get_response(request)
        try:
            response = _call_view(request)
        except Exception as error:
            denial = _denial(error, root)
            response = ROOTS[root](denial.status, str(denial))
            for name, value in denial.headers.items():
                response[name] = value
        response["Content-Length"] = len(response.content)
        return response

    return respond


def _is_a_page(request: HttpRequest) -> bool:
    """Whether it is for a program that took a slug such as "fhir" before that was reserved."""
    if request.headers.get("Authorization", "").lower().startswith("bearer"):
        return False
    match = is_valid_path(request.path_info)
    slug = match.kwargs.get("program") if match else None
    return bool(slug) and Program.objects.filter(slug=slug).exists()


def _call_view(request: HttpRequest) -> HttpResponse:
    request.get_host()  # This refuses a host that is not the portal's.
    length = request.headers.get("Content-Length", "")
    if length.isdecimal() and int(length) > LARGEST_BODY:
        raise Denied(413, f"A request may hold {LARGEST_BODY:,} bytes at most.")
    match = request.resolver_match = resolve(request.path_info, "exchange.machine_urls")
    response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    if response.status_code == 405:
        raise Denied(405, f"This address takes {response['Allow']}.", {"Allow": response["Allow"]})
    return response


def _denial(error: Exception, root: str) -> Denied:
    """What to tell the caller. Only a fault of ours is logged, and never with its address."""
    if isinstance(error, Denied):
        return error
    if isinstance(error, Http404):
        return Denied(404, "There is nothing at this address.")
    if isinstance(error, BadRequest | SuspiciousOperation | MultiPartParserError):
        return Denied(400, "The request cannot be read.")
    log.error("A request under %s failed.", root, exc_info=error)
    if isinstance(error, DamagedFile):
        return Denied(503, "A stored file is damaged. An admin can find it with check_files.")
    return Denied(500, "The portal failed. Its log says where.")
