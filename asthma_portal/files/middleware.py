from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from asthma_portal.files.models import DamagedFile


class NameDamagedFiles(MiddlewareMixin):
    """Any page may need a stored file. If it is damaged, the page says which one to restore."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, DamagedFile):
            return render(request, "500.html", {"damage": error}, status=503)
        return None
