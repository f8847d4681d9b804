"""One spelling for each way of referring to a resource."""

import re
from urllib.parse import unquote

from cohorts.fhir.resources import Identifier, Reference, Resource, Unread, parse

LITERAL = re.compile(r"([A-Z][A-Za-z]+/[^/]+)(/_history/[^/]+)?/?$")
CONDITIONAL = re.compile(r"([A-Z][A-Za-z]+)\?identifier=([^&]*)")


def key_of(reference: Reference, kind: str) -> str | None:
    """`Type/id`, or `Type?system|value`. `kind` is the type to assume if none is written."""
    if text := reference.reference:
        is_plain = text.count("/") == 1 and "?" not in text
        return text if is_plain else key_in(text, kind)
    known = reference.identifier
    return _by_identifier(kind, known) if known and known.value else None


def key_in(url: str, kind: str) -> str | None:
    """A contained resource has no key: it is not the `#1` of any other resource."""
    if url.startswith("#"):
        return None
    if found := CONDITIONAL.search(url):
        system, _, value = unquote(found[2]).rpartition("|")
        return _by_identifier(found[1], Identifier(system=system, value=value))
    if found := LITERAL.search(url):
        return found[1]
    return f"{kind}/{url.removeprefix('urn:uuid:')}"


def aliases_of(kind: str, identifiers: tuple[Identifier, ...]) -> list[str]:
    """A reference may give an identifier's value with or without its system."""
    known = [each for each in identifiers if each.value]
    return [_by_identifier(kind, each) for each in known] + [
        f"{kind}?|{each.value}" for each in known if kind != "Encounter"
    ]


def contained_in(resource: Resource, reference: Reference) -> Resource | Unread | None:
    if not reference.reference.startswith("#"):
        return None
    within = (each for each in map(parse, resource.contained) if isinstance(each, Resource))
    return next((each for each in within if each.id == reference.reference[1:]), None)


def _by_identifier(kind: str, identifier: Identifier) -> str:
    return f"{kind}?{identifier.system}|{identifier.value}"
