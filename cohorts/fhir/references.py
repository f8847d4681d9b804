"""One spelling for each way of referring to a resource."""

import re
from urllib.parse import unquote

from cohorts.fhir.resources import Identifier, Reference, Resource, Unread, parse

MOST_IDENTIFIERS = 100
LITERAL = re.compile(r"([A-Z][A-Za-z]+/[^/]+)(/_history/[^/]+)?/?$")
CONDITIONAL = re.compile(r"([A-Z][A-Za-z]+)\?identifier=([^&]*)")


def key_of(reference: Reference, kind: str) -> str | None:
    """`Type/id`, or `Type?system|value`. `kind` is the type to assume if none is written."""
    if text := reference.reference:
        is_plain = "/" in text and not (":" in text or "?" in text or "/_" in text)
        return text if is_plain and text[0] != "/" else key_in(text, kind)
    known = reference.identifier
    return f"{kind}?{known.system}|{known.value}" if known and known.value else None


def key_in(url: str, kind: str) -> str | None:
    """A contained resource has no key: it is not the `#1` of any other resource."""
    if url.startswith("#"):
        return None
    if found := CONDITIONAL.search(url):
        system, _, value = unquote(found[2]).rpartition("|")
        return f"{found[1]}?{system}|{value}"
    if found := LITERAL.search(url):
        return found[1]
    return f"{kind}/{url.removeprefix('urn:uuid:')}"


def aliases_of(kind: str, identifiers: tuple[Identifier, ...]) -> tuple[str, ...]:
    """A reference may give an identifier's value without its system. Encounters are too many."""
    aliases: tuple[str, ...] = ()
    for each in identifiers[:MOST_IDENTIFIERS]:
        if each.value:
            aliases += (f"{kind}?{each.system}|{each.value}",)
            if kind != "Encounter":
                aliases += (f"{kind}?|{each.value}",)
    return aliases


def contained_in(resource: Resource, reference: Reference) -> Resource | Unread | None:
    if not reference.reference.startswith("#"):
        return None
    within = (each for each in map(parse, resource.contained) if isinstance(each, Resource))
    return next((each for each in within if each.id == reference.reference[1:]), None)
