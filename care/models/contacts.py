"""How to reach a patient: what the data says, unless a care manager has corrected it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from care.models.names import folded

LABELS = {
    "phone": re.compile(r"phone|\b(tel|mobile|cell)\b"),
    "guardian": re.compile(r"^(guardian|parent|caregiver)( or \w+)?( name)?$"),
    "language": re.compile(r"language"),
}
DIGITS_THAT_TELL_NUMBERS_APART = 10


@dataclass(frozen=True)
class Contacts:
    """A patient's contacts as a page may show them. The dead have no phone number."""

    phone: str
    guardian: str
    language: str
    do_not_contact: bool
    is_wrong_number: bool


def contact_in(label: str) -> str | None:
    """Which contact a detail holds, going by its label."""
    words = folded(label.replace("_", " "))
    return next((name for name, pattern in LABELS.items() if pattern.search(words)), None)


def first_contacts(details: Iterable[Sequence[str]]) -> dict[str, tuple[str, str]]:
    """The label and value of the first detail that holds each contact."""
    found = [(contact_in(label), (label, value)) for label, value in details]
    return {name: detail for name, detail in reversed(found) if name}


def dialed(phone: str) -> str:
    """A number without its punctuation or country code, for comparing it with another."""
    return re.sub(r"\D", "", phone)[-DIGITS_THAT_TELL_NUMBERS_APART:]
