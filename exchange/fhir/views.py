"""FHIR's read, search and metadata."""

from collections.abc import Iterable
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from care.models import Entry
from care.patients.reading import Reader
from exchange.access import Denied, token_reader
from exchange.ehr.addresses import public_address
from exchange.ehr.entries import has_fhir_ids, live_entries, mrn_system_of
from exchange.fhir import resources
from exchange.fhir.search import BY_REFERENCE, patients_named
from exchange.models import Interface

FORM = "application/x-www-form-urlencoded"
NO_FHIR_IDS = "The data has no FHIR IDs. Search by record number, with patient.identifier."
# These shape an answer and choose nobody, so a server may ignore them.
IGNORED = {"_count", "_elements", "_format", "_pretty", "_sort", "_summary", "_total"}


@require_GET
def metadata(request: HttpRequest) -> HttpResponse:
    base = public_address(request, request.path.removesuffix("/metadata"))
    return _answer(resources.capability_statement(base, timezone.localdate()))


@require_GET
def read(request: HttpRequest, key: UUID) -> HttpResponse:
    reader = token_reader(request, Interface.FHIR)
    entries = live_entries(reader.program).filter(patient__key=key)
    for resource in _assessments(reader, entries, mrn_system_of(reader.program)):
        return _answer(resource)
    raise Denied(404, "No living patient in the present data has this RiskAssessment.")


def _search(request: HttpRequest) -> HttpResponse:
    """A POST's parameters are those of its address and its body together."""
    reader = token_reader(request, Interface.FHIR)
    if request.body and request.content_type != FORM:
        raise Denied(415, f"Send a search as {FORM}.")
    sent = [*request.GET.lists(), *request.POST.lists()]
    parameters = [(name, each) for name, values in sent for each in values if name not in IGNORED]
    mrn_system = mrn_system_of(reader.program)
    patients = patients_named(reader.program, mrn_system, parameters)
    entries = live_entries(reader.program).filter(patient__in=patients)
    base = public_address(request, reverse("machines:fhir_search"))
    found = _assessments(reader, entries, mrn_system)
    bundle = resources.search_set(found, base, f"{base}?{urlencode(parameters)}")
    by_fhir_id = any(BY_REFERENCE.fullmatch(name) for name, _ in parameters)
    if by_fhir_id and not found and not has_fhir_ids(reader.program):
        warning = resources.operation_outcome(404, NO_FHIR_IDS, "warning")
        bundle["entry"] = [{"resource": warning, "search": {"mode": "outcome"}}]
    return _answer(bundle)


search, post_search = require_GET(_search), require_POST(_search)


def fhir_error(status: int, message: str) -> HttpResponse:
    return _answer(resources.operation_outcome(status, message), status)


def _assessments(
    reader: Reader, entries: Iterable[Entry], mrn_system: str
) -> list[resources.Resource]:
    ranked = sorted((each for each in entries if each.rank), key=lambda each: each.rank or 0)
    return [
        resources.Assessor(entry.worklist, mrn_system).resource(entry, explanation)
        for entry in ranked
        for explanation in reader.patient(entry).explanations
    ]


def _answer(resource: resources.Resource, status: int = 200) -> HttpResponse:
    return JsonResponse(resource, status=status, content_type="application/fhir+json")
