"""What a site says that its own codes mean, and how a build took the codes that it met."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["visit", "drug", "payer"]


@dataclass(frozen=True)
class MappedCode:
    """`code` is as the mapping page shows it. `meaning` is the key of one of its kind's choices."""

    kind: Kind
    code: str
    meaning: str


@dataclass(frozen=True)
class SeenCode:
    """A code that no list has, or that the site has mapped, and how many records have it."""

    code: str
    name: str
    records: int


@dataclass(frozen=True, kw_only=True)
class Tally:
    """How one kind's records were taken. `recognized` counts them by what they were taken for.

    `unknown` has the commonest of the `unknown_codes`, and `mapped` those that the site has mapped.
    """

    kind: Kind
    records: int
    recognized: dict[str, int]
    unknown_records: int
    unknown_codes: int
    unknown: tuple[SeenCode, ...]
    mapped: tuple[SeenCode, ...]
