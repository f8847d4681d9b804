"""What a Patient says of a person: their record number, their groups and how to reach them."""

from collections.abc import Iterable
from datetime import date
from typing import TypeVar

from cohorts.fhir.concepts import words_of
from cohorts.fhir.resources import Address, ContactPoint, FhirPatient, HumanName, Identifier

T = TypeVar("T", Identifier, HumanName, ContactPoint, Address)
DETAILS = ("name", "phone", "email", "address", "language")
# US Core's categories, by their codes in the CDC's Race and Ethnicity system.
CATEGORIES = {
    "race": {
        "2106-3": "White",
        "2054-5": "Black or African American",
        "2028-9": "Asian",
        "1002-5": "American Indian or Alaska Native",
        "2076-8": "Native Hawaiian or other Pacific Islander",
    },
    "ethnicity": {"2135-2": "Hispanic", "2186-5": "non-Hispanic"},
}
NATIONAL = ("us-ssn", "2.16.840.1.113883.4.1")


def texts_of(patient: FhirPatient, mrn_system: str | None) -> dict[str, str]:
    """Only those that are known. `systems` has what `mrn_system` could name."""
    number = _record_number(patient, mrn_system)
    address = next(iter(_in_use(patient.address, "home")), Address())
    spoken = sorted(patient.communication, key=lambda each: not each.preferred)
    systems = (each.system or each.type.text for each in patient.identifier)
    texts = {
        "fhir_id": patient.id,
        "mrn": number.value,
        "mrn_system": number.system,
        "systems": "\n".join(filter(None, systems)),
        "born": patient.birth_date,
        "sex": patient.gender if patient.gender in ("female", "male") else "",
        **{name: _group(patient, name) for name in CATEGORIES},
        "zip": address.postal_code,
        "name": name_in(patient.name),
        "phone": _contact(patient, "phone"),
        "email": _contact(patient, "email"),
        "address": _address(address),
        "language": words_of(spoken[0].language) if spoken else "",
    }
    return {name: text.replace("\0", " ").strip() for name, text in texts.items() if text.strip()}


def name_in(names: tuple[HumanName, ...]) -> str:
    name = next(iter(_in_use(names, "official", "usual")), HumanName())
    return " ".join(filter(None, [*name.given, name.family])) or name.text


def _record_number(patient: FhirPatient, system: str | None) -> Identifier:
    """The one that is named, or else of type MR, or else the only one if it has no type."""
    known = [each for each in patient.identifier if each.value.strip()]
    if system:
        fits = [
            each
            for each in known
            if system in (each.system, each.type.text) or each.type.has(system)
        ]
    else:
        fits = [each for each in known if each.type.has("MR") or each.type.text == "MRN"]
        if len(known) == 1 and not (words_of(known[0].type) or known[0].system.endswith(NATIONAL)):
            fits = known
    # Sorted, so that the choice is the same in each export.
    fits.sort(key=lambda each: (each.system, each.value))
    return next(iter(_in_use(fits, "usual", "official")), Identifier())


def _in_use(choices: Iterable[T], *preferred: str) -> list[T]:
    """Those that have not ended, with the `preferred` uses first."""
    today = date.today().isoformat()
    current = [
        each
        for each in choices
        if each.use not in ("old", "maiden") and not "" < each.period.end < today
    ]
    return sorted(current, key=lambda each: (*preferred, each.use).index(each.use))


def _group(patient: FhirPatient, name: str) -> str:
    """A person of several races is in none of the groups."""
    codes = {
        part.value_coding.code
        for each in patient.extension
        if each.url.endswith(f"us-core-{name}")
        for part in each.extension
        if part.url == "ombCategory"
    }
    return CATEGORIES[name].get(codes.pop(), "") if len(codes) == 1 else ""


def _contact(patient: FhirPatient, system: str) -> str:
    ways = [each for each in patient.telecom if each.system == system and each.value]
    ranked = sorted(
        _in_use(ways, "mobile", "home"), key=lambda each: (not each.rank, each.rank or 0)
    )
    return ranked[0].value if ranked else ""


def _address(address: Address) -> str:
    region = f"{address.state} {address.postal_code}".strip()
    place = [each for each in (*address.line, address.city) if each]
    return ", ".join(filter(None, [*place, region])) if place else address.text
