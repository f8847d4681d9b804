"""What a site says that its own codes mean, and how a build took the codes that it met."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from cohorts.records.codes.lists import Code

Kind = Literal["visit", "drug", "payer"]
KINDS: dict[Kind, str] = {"visit": "Visit types", "drug": "Drugs", "payer": "Payers"}
LONGEST_CODE = 200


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

    def commonest_unknown(self, most: int = 5) -> str:
        return "; ".join(f"{each.code} ({each.records:,})" for each in self.unknown[:most])


def as_shown(code: str) -> str:
    return " ".join(code.split())[:LONGEST_CODE].strip()


def changed_codes(
    before: Collection[MappedCode], after: Collection[MappedCode]
) -> set[tuple[Kind, str]]:
    return {(each.kind, each.code) for each in set(before) ^ set(after)}
