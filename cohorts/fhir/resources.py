"""The elements of R4 resources that are read. All others are skipped unparsed."""

from functools import reduce
from operator import or_

import msgspec
from msgspec import Raw, field


class Element(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    """Any element may be absent, but one of the wrong shape is an error."""


class Coding(Element, frozen=True):
    system: str = ""
    code: str = ""
    display: str = ""


class Concept(Element, frozen=True):
    coding: tuple[Coding, ...] = ()
    text: str = ""

    def has(self, *codes: str) -> bool:
        for each in self.coding:  # noqa: SIM110 - a generator would take three times as long
            if each.code in codes:
                return True
        return False


NO_CONCEPT = Concept()


class Interval(Element, frozen=True):
    start: str = ""
    end: str = ""


class Identifier(Element, frozen=True):
    use: str = ""
    type: Concept = NO_CONCEPT
    system: str = ""
    value: str = ""
    period: Interval = Interval()


class Reference(Element, frozen=True):
    reference: str = ""
    identifier: Identifier | None = None
    display: str = ""


NO_REFERENCE = Reference()


class Quantity(Element, frozen=True):
    value: float | None = None
    code: str = ""
    unit: str = ""


class Version(Element, frozen=True):
    last_updated: str = ""


class Resource(Element, frozen=True, tag_field="resourceType", tag=True):
    id: str = ""
    meta: Version = Version()
    status: str = ""
    contained: tuple[Raw, ...] = ()


class Extension(Element, frozen=True):
    url: str = ""
    value_coding: Coding = Coding()
    extension: tuple["Extension", ...] = ()


class HumanName(Element, frozen=True):
    use: str = ""
    text: str = ""
    given: tuple[str | None, ...] = ()
    family: str = ""
    period: Interval = Interval()


class ContactPoint(Element, frozen=True):
    use: str = ""
    system: str = ""
    value: str = ""
    rank: int | None = None
    period: Interval = Interval()


class Address(Element, frozen=True):
    use: str = ""
    text: str = ""
    line: tuple[str | None, ...] = ()
    city: str = ""
    state: str = ""
    postal_code: str = ""
    period: Interval = Interval()


class Communication(Element, frozen=True):
    language: Concept = NO_CONCEPT
    preferred: bool = False


class PatientLink(Element, frozen=True):
    other: Reference = NO_REFERENCE
    type: str = ""


class FhirPatient(Resource, frozen=True, tag="Patient"):
    identifier: tuple[Identifier, ...] = ()
    active: bool = False
    extension: tuple[Extension, ...] = ()
    name: tuple[HumanName, ...] = ()
    telecom: tuple[ContactPoint, ...] = ()
    address: tuple[Address, ...] = ()
    communication: tuple[Communication, ...] = ()
    gender: str = ""
    birth_date: str = ""
    deceased_boolean: bool = False
    deceased_date_time: str = ""
    general_practitioner: tuple[Reference, ...] = ()
    link: tuple[PatientLink, ...] = ()


class Practitioner(Resource, frozen=True):
    identifier: tuple[Identifier, ...] = ()
    name: tuple[HumanName, ...] = ()


class Organization(Resource, frozen=True):
    identifier: tuple[Identifier, ...] = ()
    name: str = ""


class PastClass(Element, frozen=True):
    class_: Coding = field(default=Coding(), name="class")
    period: Interval = Interval()


class Participant(Element, frozen=True):
    type: tuple[Concept, ...] = ()
    individual: Reference = NO_REFERENCE


class ListedDiagnosis(Element, frozen=True):
    condition: Reference = NO_REFERENCE
    use: Concept = NO_CONCEPT
    rank: int | None = None


class Hospitalization(Element, frozen=True):
    discharge_disposition: Concept = NO_CONCEPT


class Encounter(Resource, frozen=True):
    identifier: tuple[Identifier, ...] = ()
    subject: Reference = NO_REFERENCE
    class_: Coding = field(default=Coding(), name="class")
    class_history: tuple[PastClass, ...] = ()
    type: tuple[Concept, ...] = ()
    period: Interval = Interval()
    participant: tuple[Participant, ...] = ()
    reason_code: tuple[Concept, ...] = ()
    reason_reference: tuple[Reference, ...] = ()
    diagnosis: tuple[ListedDiagnosis, ...] = ()
    hospitalization: Hospitalization = Hospitalization()
    service_provider: Reference = NO_REFERENCE
    part_of: Reference = NO_REFERENCE


class ClinicalEvent(Resource, frozen=True):
    subject: Reference = NO_REFERENCE
    encounter: Reference = NO_REFERENCE


class FhirCondition(ClinicalEvent, frozen=True, tag="Condition"):
    code: Concept = NO_CONCEPT
    category: tuple[Concept, ...] = ()
    verification_status: Concept = NO_CONCEPT
    recorded_date: str = ""
    onset_date_time: str = ""
    onset_period: Interval = Interval()


class Procedure(ClinicalEvent, frozen=True):
    code: Concept = NO_CONCEPT
    performed_date_time: str = ""
    performed_period: Interval = Interval()


class Component(Element, frozen=True):
    code: Concept = NO_CONCEPT
    value_quantity: Quantity | None = None
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_string: str = ""
    value_codeable_concept: Concept | None = None
    data_absent_reason: Concept | None = None


class Observation(ClinicalEvent, frozen=True):
    code: Concept = NO_CONCEPT
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Interval = Interval()
    issued: str = ""
    value_quantity: Quantity | None = None
    value_integer: int | None = None
    value_boolean: bool | None = None
    value_string: str = ""
    value_codeable_concept: Concept | None = None
    data_absent_reason: Concept | None = None
    component: tuple[Component, ...] = ()


class Immunization(Resource, frozen=True):
    patient: Reference = NO_REFERENCE
    encounter: Reference = NO_REFERENCE
    vaccine_code: Concept = NO_CONCEPT
    occurrence_date_time: str = ""


class Ingredient(Element, frozen=True):
    item_codeable_concept: Concept = NO_CONCEPT


class Medication(Resource, frozen=True):
    identifier: tuple[Identifier, ...] = ()
    code: Concept = NO_CONCEPT
    form: Concept = NO_CONCEPT
    ingredient: tuple[Ingredient, ...] = ()


class Dosage(Element, frozen=True):
    route: Concept = NO_CONCEPT


class DrugEvent(ClinicalEvent, frozen=True):
    medication_codeable_concept: Concept = NO_CONCEPT
    medication_reference: Reference = NO_REFERENCE
    dosage_instruction: tuple[Dosage, ...] = ()


class DispenseRequest(Element, frozen=True):
    validity_period: Interval = Interval()
    number_of_repeats_allowed: int | None = None
    quantity: Quantity = Quantity()
    expected_supply_duration: Quantity = Quantity()


class MedicationRequest(DrugEvent, frozen=True):
    intent: str = ""
    do_not_perform: bool = False
    authored_on: str = ""
    requester: Reference = NO_REFERENCE
    dispense_request: DispenseRequest = DispenseRequest()


class MedicationDispense(DrugEvent, frozen=True):
    context: Reference = NO_REFERENCE
    authorizing_prescription: tuple[Reference, ...] = ()
    quantity: Quantity = Quantity()
    days_supply: Quantity = Quantity()
    when_prepared: str = ""
    when_handed_over: str = ""


class MedicationAdministration(DrugEvent, frozen=True):
    context: Reference = NO_REFERENCE
    request: Reference = NO_REFERENCE
    effective_date_time: str = ""
    effective_period: Interval = Interval()
    dosage: Dosage = Dosage()


class CoverageClass(Element, frozen=True):
    type: Concept = NO_CONCEPT
    name: str = ""


class FhirCoverage(Resource, frozen=True, tag="Coverage"):
    beneficiary: Reference = NO_REFERENCE
    type: Concept = NO_CONCEPT
    period: Interval = Interval()
    payor: tuple[Reference, ...] = ()
    class_: tuple[CoverageClass, ...] = field(default=(), name="class")


class OutcomeIssue(Element, frozen=True):
    severity: str = ""


class OperationOutcome(Resource, frozen=True):
    issue: tuple[OutcomeIssue, ...] = ()


class EntryRequest(Element, frozen=True):
    method: str = ""
    url: str = ""


class BundleEntry(Element, frozen=True):
    full_url: str = ""
    resource: Raw = Raw()
    request: EntryRequest = EntryRequest()


class BundleLink(Element, frozen=True):
    relation: str = ""


class FhirBundle(Resource, frozen=True, tag="Bundle"):
    type: str = ""
    link: tuple[BundleLink, ...] = ()
    entry: tuple[BundleEntry, ...] = ()


class Unread(Element, frozen=True):
    """A resource of any other type, or JSON that is no resource."""

    resource_type: str = ""


READ: tuple[type[Resource], ...] = (
    *(FhirPatient, Encounter, FhirCondition, MedicationRequest, MedicationDispense),
    *(MedicationAdministration, Medication, Immunization, Observation, Procedure, FhirCoverage),
    *(Practitioner, Organization),
)
TYPE_NAMES: dict[type, str] = {each: str(each.__struct_config__.tag) for each in READ}
_DECODED: tuple[type[Resource], ...] = (*READ, FhirBundle, OperationOutcome)
_DECODED_NAMES = {str(each.__struct_config__.tag).lower() for each in _DECODED}
_decode = msgspec.json.Decoder(reduce(or_, _DECODED), strict=False).decode
_decode_type = msgspec.json.Decoder(Unread).decode


def parse(text: bytes | Raw) -> Resource | Unread:
    """Raises msgspec's errors, which name a place in the JSON and quote none of it."""
    try:
        return _decode(text)
    except msgspec.ValidationError as error:
        if "got `null` - at" in str(error):
            return parse(msgspec.json.encode(_without_nulls(msgspec.json.decode(text))))
        other = _decode_type(text)
        if other.resource_type.lower() in _DECODED_NAMES:
            raise
        return other


def _without_nulls(value: object) -> object:
    """R4 forbids them, but a warehouse writes them for the elements that a row lacks."""
    if isinstance(value, dict):
        return {key: _without_nulls(each) for key, each in value.items() if each is not None}
    if isinstance(value, list):
        return [_without_nulls(each) for each in value if each is not None]
    return value
