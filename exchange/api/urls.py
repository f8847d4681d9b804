"""The API put together: its endpoints behind a token, its spec and its reference page."""

from typing import Any, NoReturn

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.security import HttpBearer

from care.patients.reading import Reader
from exchange.access import Denied, token_reader
from exchange.api import reference
from exchange.api.endpoints import router
from exchange.models import Interface

ABOUT = (
    "One program's risks, reasons and care management. Send your token as "
    "`Authorization: Bearer TOKEN`. Every patient in an answer is audited under the token's name. "
    "After a 429, wait for the seconds in `Retry-After`."
)


class BearerToken(HttpBearer):
    def __call__(self, request: HttpRequest) -> Reader:
        return self.authenticate(request, "")

    def authenticate(self, request: HttpRequest, token: str) -> Reader:
        return token_reader(request, Interface.API)


api = NinjaAPI(
    title="Asthma Portal API",
    version="1",
    description=ABOUT,
    auth=BearerToken(),
    default_router=router,
    urls_namespace="api",
    openapi_url=None,
)


@api.exception_handler(HttpError)
def _unreadable(request: HttpRequest, error: Any) -> NoReturn:
    raise Denied(400, "The body is not JSON.")


@api.exception_handler(ValidationError)
def _invalid(request: HttpRequest, error: Any) -> NoReturn:
    first = error.errors[0]
    raise Denied(400, f"{first['loc'][-1]}: {first['msg'].removeprefix('Value error, ')}.")


@require_safe
def spec(request: HttpRequest) -> HttpResponse:
    return JsonResponse(api.get_openapi_schema(path_prefix="/api/v1/"))


@require_safe
def reference_page(request: HttpRequest) -> HttpResponse:
    described = reference.of(api.get_openapi_schema(path_prefix="/api/v1/"))
    return render(request, "exchange/reference.html", described)


urlpatterns = [
    path("", reference_page, name="reference"),
    path("docs", reference_page, name="docs"),
    path("openapi.json", spec, name="spec"),
    path("", api.urls),
]
