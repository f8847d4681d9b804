"""Who a patient is, for the top of their page."""

import re
from collections.abc import Mapping
from functools import lru_cache

from care.models import Enrollment, Entry
from care.models.contacts import contact_in, first_contacts
from care.models.names import folded

# What comes first, each with the names of the columns that hold it.
LEADING = {
    "Born": re.compile(r"(patient)?(dob|born|birth(date|day)|dateofbirth)"),
    "Age": re.compile(r"age"),
    "Sex": re.compile(r"(patient)?(sex|gender)"),
    "Usual clinician": re.compile(
        r"(pcp|gp|(usual|primary(care)?)?(clinician|provider|physician|doctor))(name)?"
    ),
}


@lru_cache(maxsize=2048)
def leading(name: str) -> str | None:
    """Which of the leading facts a column holds, going by its name."""
    word = re.sub(r"[\s_]", "", folded(name))
    return next((fact for fact, names in LEADING.items() if names.fullmatch(word)), None)


def header(entry: Entry, enrollment: Enrollment, values: Mapping[str, str]) -> dict[str, str]:
    """The leading facts and then the other details. `values` has those that are features.

    Contacts have a place of their own. The dead, and those not to be contacted, show no other
    phone number.
    """
    contacts = {label for label, _ in first_contacts(entry.details).values()}
    if enrollment.has_died or enrollment.contacts.get("do_not_contact"):
        contacts |= {label for label, _ in entry.details if contact_in(label) == "phone"}
    facts, others = dict(values), {}
    for label, value in entry.other_details:
        if (fact := leading(label)) and facts.setdefault(fact, value) == value:
            continue
        if label not in contacts:
            others[label] = value
    return {fact: facts[fact] for fact in LEADING if fact in facts} | others
