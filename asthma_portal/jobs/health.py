"""The /health endpoint."""

from collections.abc import Callable

from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse

from asthma_portal.jobs.models import unserved_queues

Respond = Callable[[HttpRequest], HttpResponse]


def answer_health(get_response: Respond) -> Respond:
    """Answer /health ahead of the session and the user, which need the database themselves."""
    return lambda request: _health() if request.path_info == "/health" else get_response(request)


def _health() -> HttpResponse:
    """The status of the database and the workers.

    200 while pages can be served. Missing workers are reported, but pages work without them.
    """
    try:
        missing = unserved_queues()
    except Error:
        return JsonResponse({"status": "down", "database": False}, status=503)
    status = "degraded" if missing else "ok"
    return JsonResponse({"status": status, "database": True, "queues_without_worker": missing})
