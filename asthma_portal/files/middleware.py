"""Show an error page that names a damaged stored file."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from asthma_portal.files.models import DamagedFile


class NameDamagedFiles(MiddlewareMixin):
    """Answers any page that needs a damaged file with the name of the file to restore."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DamagedFile):
            return render(request, "500.html", {"damage": error}, status=503)
        return None
