"""Finding a patient's name among their details, and matching what people type to look for one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

NAME_PARTS = re.compile(
    r"(patient|member|person|pat|pt)?"
    r"((?P<full>(full|display)?name)|(?P<given>(first|given|fore)(name)?)"
    r"|(?P<family>(last|family|sur)(name)?))"
)
IGNORED = re.compile(r"[^\w\s]")


def display_name(details: Iterable[tuple[str, str]]) -> str:
    """From details labelled like "Name", or like "First name" and "Surname"; else blank."""
    parts = {_part(label): value for label, value in details}
    name, family = parts.get("full") or parts.get("given", ""), parts.get("family", "")
    is_whole = "full" in parts and set(folded(family).split()) <= set(folded(name).split())
    return name if is_whole else f"{name} {family}".strip()


def is_part_of_name(label: str) -> bool:
    return _part(label) is not None


def folded(text: str) -> str:
    """Without case, accents or punctuation, so that "obrien" finds O'Brien."""
    return IGNORED.sub("", unicodedata.normalize("NFKD", text).casefold())


@lru_cache(maxsize=256)
def _part(label: str) -> str | None:
    match = NAME_PARTS.fullmatch(re.sub(r"[\W_]", "", label.casefold()))
    return next(part for part, text in match.groupdict().items() if text) if match else None
