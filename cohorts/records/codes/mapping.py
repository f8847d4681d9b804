"""What a site says that its own codes mean, and how a build took the codes that it met."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from asthma_portal.errors import InputError
from cohorts.records.codes.lists import Code

Kind = Literal["visit", "drug", "payer"]
KINDS: dict[Kind, str] = {"visit": "Visit types", "drug": "Drugs", "payer": "Payers"}
LONGEST_CODE = 200
CODES_NAMED = 5


@dataclass(frozen=True)
class Choice:
    """What a site may map a code to. The code is then read as `like` would be."""

    label: str
    like: Code


Choices = dict[Kind, dict[str, Choice]]
NONE_OF_THESE = {"none": Choice("None of these", Code())}


@dataclass(frozen=True, order=True)
class MappedCode:
    """`code` is as the mapping page shows it. `meaning` is the key of one of its kind's choices."""

    kind: Kind
    code: str
    meaning: str


@dataclass(frozen=True)
class SeenCode:
    """A code of an extract. `taken_for` is the label of a choice, or blank if it is not known."""

    code: str
    name: str
    taken_for: str
    records: int


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How one kind's records were taken. `recognized` counts them by what they were taken for.

    `unknown` has the commonest of the `unknown_codes`, and `known` the commonest of the others.
    """

    kind: Kind
    recognized: dict[str, int]
    known: tuple[SeenCode, ...]
    unknown_records: int
    unknown_codes: int
    unknown: tuple[SeenCode, ...]

    @property
    def title(self) -> str:
        return KINDS[self.kind]

    @property
    def known_records(self) -> int:
        return sum(self.recognized.values())

    @property
    def records(self) -> int:
        return self.known_records + self.unknown_records

    @property
    def commonest_unknown(self) -> str:
        return "; ".join(f"{each.code} ({each.records:,})" for each in self.unknown[:CODES_NAMED])

    @property
    def in_words(self) -> str:
        known = f"{self.known_records:,} of {self.records:,} records recognized"
        return f"{known}. Not recognized: {self.commonest_unknown}" if self.unknown else known


class RefusedWithUnknownVisits(InputError):
    """A refusal that a mapping may cure."""

    def __init__(self, cause: InputError, visits: Tally, recognition: tuple[Tally, ...]) -> None:
        super().__init__(
            f"{cause}\nVisit types that are not recognized: {visits.commonest_unknown}. "
            "They can be mapped under Cohorts, Code mapping (--mapping)."
        )
        self.recognition = recognition


def as_shown(code: str) -> str:
    """On one line, so that it comes back unchanged from a form or a file."""
    printable = "".join(each if each.isprintable() else " " for each in code)
    return " ".join(printable.split())[:LONGEST_CODE].strip()


def changed_codes(before: Collection[MappedCode], after: Collection[MappedCode]) -> list[str]:
    changed = {(each.kind, each.code) for each in set(before) ^ set(after)}
    return sorted(code for _, code in changed)
