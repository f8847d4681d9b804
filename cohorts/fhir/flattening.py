"""The row that each type of resource becomes. References are followed later, in SQL."""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from cohorts.fhir import resources as r4
from cohorts.fhir.concepts import Concepts, is_diagnosis, words_of
from cohorts.fhir.days import Days, is_vague
from cohorts.fhir.encounters import REASON, described, rule_for
from cohorts.fhir.people import name_in, texts_of
from cohorts.fhir.references import aliases_of, contained_in, key_of
from cohorts.fhir.resources import NO_CONCEPT, NO_REFERENCE, Coding, Concept, Reference
from cohorts.fhir.rows import FlatRow, Inner
from cohorts.records.options import BuildOptions

WITHDRAWN = frozenset(
    ["entered-in-error", "cancelled", "planned", "draft", "not-done", "declined", "preparation"]
)
DAYS_IN = {"": 1, "d": 1, "day": 1, "wk": 7, "week": 7, "mo": 30, "month": 30}
NUMBER = re.compile(r"-?\d{1,9}(\.\d+)?")
SHORT_ANSWER = re.compile(r"\D{1,60}")


def _is_refuted(condition: r4.FhirCondition) -> bool:
    return condition.verification_status.has("refuted", "entered-in-error")


class Flattener:
    """`displays` has what references call each clinician and organization."""

    def __init__(self, options: BuildOptions) -> None:
        self.concepts, self.days = Concepts(), Days(options.time_zone)
        self.displays: dict[str, str] = {}
        self._mrn_system = options.mrn_system
        self._setting = cache(lambda kind, types: self.concepts.number(*described(kind, types)))
        self._by_type: dict[type, Callable[[Any], FlatRow]] = {
            r4.FhirPatient: self._patient,
            r4.Encounter: self._encounter,
            r4.FhirCondition: self._condition,
            r4.MedicationRequest: self._order,
            r4.MedicationDispense: self._fill,
            r4.MedicationAdministration: self._dose,
            r4.Medication: self._medication,
            r4.Immunization: self._immunization,
            r4.Observation: self._observation,
            r4.Procedure: self._procedure,
            r4.FhirCoverage: self._coverage,
            r4.Practitioner: self._practitioner,
            r4.Organization: self._organization,
        }

    def row(self, resource: r4.Resource) -> FlatRow:
        """Past visits may be left `in-progress` or `unknown`, and given drugs `stopped`."""
        if resource.status.lower() in WITHDRAWN and not _has_run_out(resource):
            return FlatRow("withdrawn")
        return self._by_type[type(resource)](resource)

    def _patient(self, patient: r4.FhirPatient) -> FlatRow:
        self.days.first_of(patient.birth_date, "birthDate")
        items = [Inner(each.type, key_of(each.other, "Patient")) for each in patient.link]
        if patient.deceased_boolean or patient.deceased_date_time:
            died = self.days.of(patient.deceased_date_time, "deceasedDateTime")
            items.append(Inner("died", day=died))
        own = [
            each for each in patient.general_practitioner if "Organization" not in each.reference
        ]
        return FlatRow(
            aliases=aliases_of("Patient", patient.identifier),
            provider=self._party(own[0], "Practitioner") if own else None,
            flag=patient.active,
            texts=texts_of(patient, self._mrn_system),
            items=tuple(items),
        )

    def _practitioner(self, practitioner: r4.Practitioner) -> FlatRow:
        aliases = aliases_of("Practitioner", practitioner.identifier)
        return FlatRow(aliases=aliases, texts={"name": name_in(practitioner.name)})

    def _organization(self, organization: r4.Organization) -> FlatRow:
        return FlatRow(
            aliases=aliases_of("Organization", organization.identifier),
            concept=self.concepts.named(organization.name),
            texts={"name": organization.name},
        )

    def _party(self, reference: Reference, kind: str) -> str | None:
        key = key_of(reference, kind)
        if reference.display:
            key = key or f"{kind} {reference.display}"
            self.displays[key] = reference.display
        return key

    def _encounter(self, encounter: r4.Encounter) -> FlatRow:
        period = encounter.period
        ended = self.days.of(period.end, "period.end")
        day = self.days.of(period.start, "period.start") or ended
        items = self._diagnoses(encounter)
        for past in encounter.class_history:
            began = self.days.of(past.period.start, "classHistory.period.start")
            items.append(Inner("class", concept=self._setting(past.class_, ()), day=began or day))
        if encounter.hospitalization.discharge_disposition.has("exp"):
            items.append(Inner("died", day=ended or day))
        return FlatRow(
            aliases=aliases_of("Encounter", encounter.identifier),
            person=key_of(encounter.subject, "Patient"),
            target=key_of(encounter.part_of, "Encounter"),
            provider=self._party(_attending(encounter.participant), "Practitioner"),
            site=self._party(encounter.service_provider, "Organization"),
            day=day,
            ended=ended,
            concept=self._setting(encounter.class_, encounter.type),
            flag=is_vague(period.start or period.end),
            items=tuple(items),
        )

    def _diagnoses(self, encounter: r4.Encounter) -> list[Inner]:
        """A reason in words or in a site's own code is a complaint, and not yet a diagnosis."""
        found: list[Inner] = []
        for reason in encounter.reason_code:
            if is_diagnosis(reason):
                found.append(Inner("diagnosis", concept=self.concepts.number(reason)))
        for reference in encounter.reason_reference:
            found += self._diagnosis(encounter, reference, None)
        if found:
            found[0].rule = REASON
        for listed in encounter.diagnosis:
            found += self._diagnosis(encounter, listed.condition, rule_for(listed))
        return found

    def _diagnosis(
        self, encounter: r4.Encounter, reference: Reference, rule: int | None
    ) -> list[Inner]:
        if key := key_of(reference, "Condition"):
            return [Inner("diagnosis", key, rule=rule)] if key.startswith("Condition") else []
        within = contained_in(encounter, reference)
        if isinstance(within, r4.FhirCondition) and not _is_refuted(within):
            return [Inner("diagnosis", concept=self.concepts.number(within.code), rule=rule)]
        return []

    def _event(self, event: r4.ClinicalEvent, code: Concept, when: str, element: str) -> FlatRow:
        return FlatRow(
            person=key_of(event.subject, "Patient"),
            visit=key_of(event.encounter, "Encounter"),
            day=self.days.of(when, element),
            concept=self.concepts.number(code),
        )

    def _condition(self, condition: r4.FhirCondition) -> FlatRow:
        """A problem's onset shows no care in that year, and was not known then."""
        is_problem, is_plan = _categories(condition.category)
        if _is_refuted(condition) or (is_plan and not is_diagnosis(condition.code)):
            return FlatRow("withdrawn")
        onset = "" if is_problem else condition.onset_date_time or condition.onset_period.start
        when = condition.recorded_date or onset
        row = self._event(condition, condition.code, when, "recordedDate or onset")
        row.flag = is_problem
        return row

    def _procedure(self, procedure: r4.Procedure) -> FlatRow:
        when = procedure.performed_date_time or procedure.performed_period.start
        return self._event(procedure, procedure.code, when, "performed")

    def _observation(self, seen: r4.Observation) -> FlatRow:
        when = seen.effective_date_time or seen.effective_period.start or seen.effective_instant
        row = self._event(seen, NO_CONCEPT, when or seen.issued, "effective or issued")
        parts: tuple[r4.Observation | r4.Component, ...] = (seen, *seen.component)
        for part in parts:
            if found := self._reading(part):
                row.items += (found,)
        return row

    def _reading(self, seen: r4.Observation | r4.Component) -> Inner | None:
        """With no answer, a record says what its code says. So one whose answer is lost is none."""
        found = Inner("reading", concept=self.concepts.number(seen.code))
        if quantity := seen.value_quantity:
            found.value, found.unit = (
                quantity.value,
                self.concepts.named(quantity.code or quantity.unit),
            )
        elif seen.value_codeable_concept:
            found.qualifier = self.concepts.number(seen.value_codeable_concept)
        elif seen.value_boolean is not None:
            found.qualifier = self.concepts.named("yes" if seen.value_boolean else "no")
        elif seen.value_integer is not None:
            found.value = seen.value_integer
        elif NUMBER.fullmatch(seen.value_string):
            found.value = float(seen.value_string)
        elif SHORT_ANSWER.fullmatch(seen.value_string):
            found.qualifier = self.concepts.named(seen.value_string)
        elif seen.value_string or seen.data_absent_reason:
            return None
        if found.value == 0:
            found.qualifier = self.concepts.named("no")
        return found

    def _drug(self, event: r4.DrugEvent, when: str, element: str) -> FlatRow:
        """The reference's display stands in for a Medication that is not in the export."""
        drug, reference = event.medication_codeable_concept, event.medication_reference
        if reference is not NO_REFERENCE:
            within = contained_in(event, reference)
            drug = _product(within) if isinstance(within, r4.Medication) else drug
            drug = drug if drug.coding or drug.text else Concept(text=reference.display)
        row = self._event(event, drug, when, element)
        row.target = key_of(reference, "Medication")
        if event.dosage_instruction:
            row.qualifier = self.concepts.number(event.dosage_instruction[0].route)
        return row

    def _order(self, order: r4.MedicationRequest) -> FlatRow:
        if order.do_not_perform or order.intent in ("proposal", "option"):
            return FlatRow("withdrawn")
        asked = order.dispense_request
        row = self._drug(order, order.authored_on or asked.validity_period.start, "authoredOn")
        row.value, row.supply = asked.quantity.value, _days(asked.expected_supply_duration)
        row.refills = asked.number_of_repeats_allowed
        row.provider = self._party(order.requester, "Practitioner")
        return row

    def _fill(self, fill: r4.MedicationDispense) -> FlatRow:
        row = self._drug(fill, fill.when_handed_over or fill.when_prepared, "whenHandedOver")
        row.value, row.supply = fill.quantity.value, _days(fill.days_supply)
        row.visit = key_of(fill.context, "Encounter")
        if fill.authorizing_prescription:
            row.request = key_of(fill.authorizing_prescription[0], "MedicationRequest")
        return row

    def _dose(self, dose: r4.MedicationAdministration) -> FlatRow:
        row = self._drug(dose, dose.effective_date_time or dose.effective_period.start, "effective")
        row.qualifier = self.concepts.number(dose.dosage.route)
        row.visit = key_of(dose.context, "Encounter")
        row.request = key_of(dose.request, "MedicationRequest")
        return row

    def _medication(self, medication: r4.Medication) -> FlatRow:
        product = _product(medication)
        return FlatRow(
            aliases=aliases_of("Medication", medication.identifier),
            concept=self.concepts.number(product),
            qualifier=self.concepts.number(medication.form),
        )

    def _immunization(self, shot: r4.Immunization) -> FlatRow:
        return FlatRow(
            person=key_of(shot.patient, "Patient"),
            visit=key_of(shot.encounter, "Encounter"),
            day=self.days.of(shot.occurrence_date_time, "occurrenceDateTime"),
            concept=self.concepts.number(shot.vaccine_code),
        )

    def _coverage(self, coverage: r4.FhirCoverage) -> FlatRow:
        payer = coverage.payor[0] if coverage.payor else NO_REFERENCE
        key, within = key_of(payer, "Organization"), contained_in(coverage, payer)
        name = within.name if isinstance(within, r4.Organization) else payer.display
        if coverage.type.has("pay") or (key or "").startswith(("Patient", "RelatedPerson")):
            key, name = None, "Self-pay"
        plans = [each.name for each in coverage.class_ if each.type.has("plan")]
        plan = ", ".join(filter(None, [*plans[:1], words_of(coverage.type)]))
        return FlatRow(
            person=key_of(coverage.beneficiary, "Patient"),
            target=key,
            day=self.days.first_of(coverage.period.start, "period.start"),
            ended=self.days.of(coverage.period.end, "period.end"),
            concept=self.concepts.named(name),
            qualifier=self.concepts.number(Concept(coverage.type.coding, plan)),
        )


def _has_run_out(resource: r4.Resource) -> bool:
    """Some systems mark coverage cancelled when it ends."""
    is_cancelled = resource.status == "cancelled"
    return is_cancelled and isinstance(resource, r4.FhirCoverage) and bool(resource.period.end)


def _attending(participants: tuple[r4.Participant, ...]) -> Reference:
    if len(participants) == 1:
        return participants[0].individual
    named = [each for each in participants if each.individual is not NO_REFERENCE]
    named.sort(key=lambda each: not any(role.has("ATND", "PPRF") for role in each.type))
    return named[0].individual if named else NO_REFERENCE


@lru_cache(maxsize=100)
def _categories(categories: tuple[Concept, ...]) -> tuple[bool, bool]:
    """Whether it is a listed problem, and whether a heading in a nurse's plan of care.

    Epic gives some categories only as text.
    """
    said = " ".join(
        f"{each.text} {[one.code for one in each.coding]}" for each in categories
    ).lower()
    is_problem = re.search("problem|concern|history", said) and "encounter-diagnosis" not in said
    return bool(is_problem), bool(re.search("care.plan", said))


def _product(medication: r4.Medication) -> Concept:
    """Its code. Some sites keep the name in an identifier, and some give only ingredients."""
    code = medication.code
    names = [each.value for each in medication.identifier if each.system.endswith(("name", "mix"))]
    if names and not code.text:
        return Concept(code.coding, names[0].replace("_", " / "))
    if code.coding or code.text:
        return code
    parts = [each.item_codeable_concept for each in medication.ingredient]
    codings: list[Coding] = [each for part in parts for each in part.coding]
    return Concept(tuple(codings), " / ".join(filter(None, map(words_of, parts))))


def _days(duration: r4.Quantity) -> float | None:
    each = DAYS_IN.get((duration.code or duration.unit).lower().removesuffix("s"))
    return duration.value * each if each and duration.value is not None else None
