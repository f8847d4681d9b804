"""Finding a patient's name among their details, and matching what people type to look for one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from anyascii import anyascii

from cohorts.features import Wording
from cohorts.patient_table import HEADER_DETAILS, PatientTable, is_fhir_id
from rules import sentences

NAME_PARTS = re.compile(
    r"(patient|member|person|pat|pt)?"
    r"((?P<full>(full|display)?name)|(?P<given>(first|given|fore)(name)?)"
    r"|(?P<family>(last|family|sur)(name)?))"
)
IGNORED = re.compile(r"[^\w\s]")
# Other scripts stay as they are: "李" as "li" would find everyone who has a clinic.
LATIN_LETTERS = re.compile(r"(?=\w)[\x80-\u02ff\u1e00-\u1eff]")
SPACE_IN_A_NUMBER = re.compile(r"\s(?<=\d\s)\s*(?=\d)")  # Opening with \s is far quicker.


def detail_labels(table: PatientTable) -> dict[str, str]:
    """The label of each column that the admin chose to show. If two are alike, names stand in."""
    columns = table.layout.columns
    labels = {
        name: sentences.capitalized(sentences.label(name, columns.wording.get(name, Wording())))
        for name in (*columns.detail, *HEADER_DETAILS)
        if name in table.details and not is_fhir_id(name)
    }
    return labels if len(set(labels.values())) == len(labels) else {name: name for name in labels}


def display_name(details: Iterable[tuple[str, str]]) -> str:
    """A patient's name, from details labelled like "Name", or "First name" and "Surname"."""
    parts = {_part(label): value for label, value in details}
    name, family = parts.get("full") or parts.get("given", ""), parts.get("family", "")
    is_whole = "full" in parts and (
        not family or set(folded(family).split()) <= set(folded(name).split())
    )
    return name if is_whole else f"{name} {family}".strip()


def is_part_of_name(label: str) -> bool:
    return _part(label) is not None


def folded(text: str) -> str:
    """Text without case, accents or punctuation: "obrien" finds O'Brien, and "soren" Søren."""
    if not text.isascii():
        decomposed = unicodedata.normalize("NFKD", text)
        text = LATIN_LETTERS.sub(lambda letter: anyascii(letter[0]), decomposed)
    return IGNORED.sub("", text.casefold())


def search_text(values: Iterable[str]) -> str:
    """An ID and details, folded. A number's digits run together, but not into the next value's."""
    return " ".join(map(searchable, values))


def searchable(value: str) -> str:
    if value.isascii() and value.isalnum():  # As most IDs are.
        return value.lower()
    return SPACE_IN_A_NUMBER.sub("", folded(value))


@lru_cache(maxsize=256)
def _part(label: str) -> str | None:
    match = NAME_PARTS.fullmatch(re.sub(r"[\W_]", "", label.casefold()))
    return next(part for part, text in match.groupdict().items() if text) if match else None
