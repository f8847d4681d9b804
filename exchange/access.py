"""Admitting a machine's request: its bearer token, the interface's switch, and its rate."""

from django.conf import settings
from django.db.models import Case, F, Q, When
from django.http import HttpRequest
from django.utils import timezone

from care.patients.reading import Reader
from exchange.models import Caller, Interface, Token


class Denied(Exception):
    """A request that gets an error. The caller reads the message, and it is never logged."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.headers = headers or ({"WWW-Authenticate": "Bearer"} if status == 401 else {})


def bearer(request: HttpRequest) -> str:
    """What follows `Authorization: Bearer`."""
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not credentials.strip():
        raise Denied(401, "Send a token, as the header Authorization: Bearer TOKEN.")
    return credentials.strip()


def token_reader(request: HttpRequest, interface: Interface) -> Reader:
    """Admit the request's token. Its reader reads its program, and audits under its name."""
    digest = Token.digest_of(bearer(request))
    token = Token.objects.select_related("program").filter(digest=digest).first()
    if token is None:
        raise Denied(401, "This token is not known.")
    if token.revoked_at:
        raise Denied(401, "This token has been revoked.")
    if token.has_expired:
        raise Denied(401, "This token has expired.")
    admit(token, interface)
    return Reader(token.program, token.client)


def admit(caller: Caller, interface: Interface) -> None:
    """Count a known caller's request. Refuse it if the interface is off, or the minute is full."""
    if not interface.is_on(caller.program):
        raise Denied(403, f"{interface.label} is off. An admin can turn it on under Integrations.")
    now, most = timezone.now(), settings.API_REQUESTS_PER_MINUTE
    minute = now.replace(second=0, microsecond=0)
    counting = Q(last_minute__gte=minute)
    own = type(caller)._default_manager.filter(~counting | Q(requests__lt=most), pk=caller.pk)
    if not own.update(
        requests=Case(When(counting, then=F("requests") + 1), default=1),
        last_minute=Case(When(counting, then=F("last_minute")), default=minute),
    ):
        wait = {"Retry-After": str(60 - now.second)}
        raise Denied(429, f"The limit is {most:,.0f} requests a minute.", wait)
