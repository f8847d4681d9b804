"""The portal for any WSGI server. Importing it starts no thread, so a server may fork after."""

import logging
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from asthma_portal.process import installation
from asthma_portal.process.logs import withhold_request

LARGEST_REQUEST = 4 * 2**30

os.environ.setdefault("OMP_WAIT_POLICY", "passive")
logging.getLogger("gunicorn.error").addFilter(withhold_request)
installation.set_up()

from asthma_portal.pages import warming  # noqa: E402 - It needs Django to be set up.

_django = get_wsgi_application()
warming.load_code()


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Under an https PORTAL_URL, every request is taken to have come through the TLS proxy."""
    warming.keep_warm()
    length = environ.get("CONTENT_LENGTH", "")
    if length.isdecimal() and float(length) > LARGEST_REQUEST:
        start_response("413 Content Too Large", [("Content-Type", "text/plain")])
        return [b"A request may hold 4 GB at most."]
    environ["wsgi.url_scheme"] = settings.PORTAL_URL.scheme
    return _django(environ, start_response)
