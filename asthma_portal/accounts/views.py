from django.http import HttpRequest, HttpResponse


def session(request: HttpRequest) -> HttpResponse:
    """Open pages poll this, so that one left unattended turns into the sign-in page."""
    return HttpResponse(status=204)
