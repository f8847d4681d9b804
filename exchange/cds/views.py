"""Discovery, the patient-view service and its feedback. Each program is a service."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_GET, require_POST

from asthma_portal.programs.models import Program
from care.patients.reading import Reader
from exchange.access import Denied, admit
from exchange.cds.actions import CARDS_KEPT, answer_card
from exchange.cds.cards import gets_a_card, read_card
from exchange.cds.messages import CardAnswers, HookCall, read_body
from exchange.cds.trust import signers
from exchange.ehr.entries import has_fhir_ids, live_entries, mrn_system_of, patients_with
from exchange.models import Ehr, Interface
from rules.knowledge.stored import rule_to_text


@require_GET
def discovery(request: HttpRequest) -> HttpResponse:
    """List the programs that trust this EHR and have CDS Hooks on."""
    trusting = signers(request)
    served = [ehr for ehr in trusting if Interface.CDS.is_on(ehr.program)]
    for ehr in served or trusting:
        admit(ehr, Interface.CDS)
    services = [
        {
            "hook": "patient-view",
            "id": ehr.program.slug,
            "title": ehr.program.name,
            "description": f"The risk of {ehr.program.outcome_words}, for patients who are "
            "flagged or enrolled, or have an urgent check.",
            "prefetch": {"patient": "Patient/{{context.patientId}}"},
        }
        for ehr in served
    ]
    return JsonResponse({"services": services})


@require_POST
def patient_view(request: HttpRequest, service: str) -> HttpResponse:
    ehr = _admitted(request, service)
    call, cards = read_body(request, HookCall), []
    for entry in live_entries(ehr.program).filter(patient__in=_patient(ehr.program, call)):
        if gets_a_card(entry):
            user = call.context.user_id
            card = read_card(request, Reader(ehr.program, ehr.client(user)), entry)
            about = {"release": entry.worklist.release, "stored_items": rule_to_text(card.items)}
            cards.append({"uuid": ehr.cards.create(user=user, **about).uuid} | card.json)
    return JsonResponse({"cards": cards})


@require_POST
def feedback(request: HttpRequest, service: str) -> HttpResponse:
    """Take the answers. One about an unknown card does not cost the others."""
    ehr = _admitted(request, service)
    answers = read_body(request, CardAnswers).feedback
    unknown = [each.card for each in answers if not answer_card(ehr=ehr, answer=each)]
    if len(unknown) == len(answers):
        raise Denied(404, f"This EHR was given no such card in the last {CARDS_KEPT.days} days.")
    return JsonResponse({"unknownCards": unknown} if unknown else {})


def _admitted(request: HttpRequest, service: str) -> Ehr:
    [ehr] = signers(request, program__slug=service)
    admit(ehr, Interface.CDS)
    return ehr


def _patient(program: Program, call: HookCall) -> set[int]:
    """The one patient whom the call is about; nobody if that is unsure, or they have died."""
    sent = call.patient
    if sent and (sent.deceased_boolean or sent.deceased_date_time):
        return set()
    if found := patients_with(program, "fhir_id", [call.fhir_id]):
        return found
    if sent and (system := mrn_system_of(program)):
        numbers = [i.value for i in sent.identifier if i.system == system and i.use != "old"]
        found = patients_with(program, "record_number", numbers)
    elif not has_fhir_ids(program):
        raise Denied(
            412,
            "The data has no FHIR IDs, so patients are matched by record number. That needs the "
            "prefetched Patient, and an MRN system under Integrations.",
        )
    return found if len(found) == 1 else set()
