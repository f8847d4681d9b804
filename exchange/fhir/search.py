"""Which patients a FHIR search names. A parameter that is not understood is refused."""

import re
from collections.abc import Iterable

from asthma_portal.programs.models import Program
from exchange.access import Denied
from exchange.ehr.entries import patients_with

BY_REFERENCE = re.compile(r"(patient|subject)(:Patient)?")
BY_IDENTIFIER = re.compile(r"(patient|subject)((:Patient)?\.|:)identifier")
MOST_VALUES = 100
HOW = "Search by patient or patient.identifier."


def patients_named(
    program: Program, mrn_system: str, parameters: Iterable[tuple[str, str]]
) -> set[int]:
    """Those who meet every parameter. Commas in a value separate alternatives."""
    asked = [(name, _split(value, ",")) for name, value in parameters]
    if not asked:
        raise Denied(400, f"{HOW} For everyone, use the export command or the JSON API.")
    if sum(len(values) for _, values in asked) > MOST_VALUES:
        raise Denied(400, f"A search may name {MOST_VALUES} patients at most.")
    return set.intersection(*(_meeting(program, mrn_system, *each) for each in asked))


def _meeting(program: Program, mrn_system: str, name: str, values: list[str]) -> set[int]:
    if BY_REFERENCE.fullmatch(name):
        ids = [value.removeprefix("Patient/") for value in values]
        return patients_with(program, "fhir_id", ids)
    if BY_IDENTIFIER.fullmatch(name):
        numbers = [_record_number(value, mrn_system) for value in values]
        return patients_with(program, "record_number", numbers)
    raise Denied(400, f"The parameter {name[:100]!r} is not supported. {HOW}")


def _record_number(token: str, mrn_system: str) -> str:
    """The value of `value` or `system|value`; blank if it is of another system."""
    *system, value = (re.sub(r"\\(.)", r"\1", part) for part in _split(token, "|"))
    if any(system) and not mrn_system:
        raise Denied(
            400, "No MRN system is set under Integrations. Set it, or send only the ID's value."
        )
    return value if system in ([], [mrn_system]) else ""


def _split(text: str, separator: str) -> list[str]:
    """Split at each separator that no backslash escapes. The escapes stay."""
    parts = [""]
    for piece in re.findall(rf"\\.?|[^\\{separator}]+|.", text, re.DOTALL):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece
    return parts
