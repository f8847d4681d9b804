"""What an EHR sends, as far as the portal reads it. `fhirServer` and its token are never read."""

from typing import Annotated, Literal, TypeVar
from uuid import UUID

import msgspec
from django.http import HttpRequest

from exchange.access import Denied

MOST_ANSWERS = 1000
Name = Annotated[str, msgspec.Meta(pattern=r"^[^\x00-\x1f]{1,500}\Z")]
T = TypeVar("T")


class HookMessage(msgspec.Struct, rename="camel"):
    """Its JSON has keys in camel case. Those that are not declared are skipped."""


class PatientIdentifier(HookMessage):
    system: str = ""
    value: str = ""
    use: str = ""


class PrefetchedPatient(HookMessage):
    """An EHR that could not fetch the Patient sends an OperationOutcome in its place."""

    resource_type: str
    id: str | None = None
    identifier: tuple[PatientIdentifier, ...] = ()
    deceased_boolean: bool = False
    deceased_date_time: str = ""


class Prefetched(HookMessage):
    patient: PrefetchedPatient | None = None


class HookContext(HookMessage):
    user_id: Name
    patient_id: Name


class HookCall(HookMessage):
    hook: Literal["patient-view"]
    hook_instance: str
    context: HookContext
    prefetch: Prefetched | None = None

    @property
    def fhir_id(self) -> str:
        return self.context.patient_id.removeprefix("Patient/")

    @property
    def patient(self) -> PrefetchedPatient | None:
        """The prefetched Patient, unless it is someone other than the context's."""
        sent = self.prefetch.patient if self.prefetch else None
        is_theirs = sent and sent.resource_type == "Patient" and sent.id in (None, self.fhir_id)
        return sent if is_theirs else None


class OverrideCoding(HookMessage):
    code: str = ""


class OverrideReason(HookMessage):
    reason: OverrideCoding = msgspec.field(default_factory=OverrideCoding)
    user_comment: str = ""


class CardAnswer(HookMessage):
    card: UUID
    outcome: Literal["accepted", "overridden"]
    outcome_timestamp: str
    override_reason: OverrideReason = msgspec.field(default_factory=OverrideReason)


class CardAnswers(HookMessage):
    feedback: Annotated[list[CardAnswer], msgspec.Meta(min_length=1, max_length=MOST_ANSWERS)]


def read_body(request: HttpRequest, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(request.body, type=kind)
    except (ValueError, RecursionError) as error:
        raise Denied(400, f"The request cannot be read. {error}.") from None
