"""The portal's addresses as an EHR knows them."""

from django.conf import settings
from django.http import HttpRequest


def public_address(request: HttpRequest, path: str) -> str:
    """Behind the TLS proxy it is under PORTAL_URL, whichever host the request names."""
    if settings.SECURE_SSL_REDIRECT:
        return f"https://{settings.PORTAL_URL.netloc}{path}"
    return request.build_absolute_uri(path)
