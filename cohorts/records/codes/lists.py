"""A code as an extract gives it, and a list that it may be on."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

MODEL_LABELLED = "Model-labelled; no clinician or coder has reviewed it"
# The UK's Read codes begin as ICD-10's do, and mean other things: J10y400 is reflux.
READ_CODE = re.compile(r"[A-Z](\w\.{3}|\w\w\.\.|\w{3}\.|(?=\w{0,3}[yz])\w{4})(\d\d)?")
ANY_SYSTEM, LOCAL = "", "local"
ICD_SYSTEMS = ("ICD", "ICD9", "ICD10")
# Accidents, which the lists would take for the other revision's diseases.
ACCIDENTS = {"ICD9": "E84", "ICD10": "V"}


class Spelling(NamedTuple):
    """A code without its points. sql/schema.sql lists the systems. With none, its shape tells."""

    value: str
    system: str = ANY_SYSTEM


@dataclass(frozen=True)
class Code:
    """All that is known of one distinct code. Some sources tell more than others.

    `concepts` has its concept IDs, with the broader ones. `spellings` has its codes of any other
    system, and `name` its names in lower case. The qualifier is a drug's route, or an
    observation's answer. `mapped` is what its standard coding alone says.
    """

    concepts: frozenset[int] = frozenset()
    spellings: tuple[Spelling, ...] = ()
    name: str = ""
    qualifier: int = 0
    qualifier_spellings: tuple[Spelling, ...] = ()
    qualifier_name: str = ""
    mapped: "Code | None" = None

    @property
    def qualifier_code(self) -> "Code":
        return Code(
            frozenset([self.qualifier]) - {0}, self.qualifier_spellings, self.qualifier_name
        )

    def nameless(self) -> "Code":
        return replace(self, name="", mapped=self.mapped and self.mapped.nameless())


@dataclass(frozen=True)
class CodeList:
    """`codes` matches from the start of a spelling in one of `systems`, or in none that is known.

    `names` matches from the start of any word. `exact` matches the whole of a spelling's system and
    value, such as "CVX 140", for codes that would mean something else in another system.
    """

    tag: str
    codes: str = ""
    names: str = ""
    concepts: tuple[int, ...] = ()
    source: str = MODEL_LABELLED
    systems: tuple[str, ...] = ICD_SYSTEMS
    exact: str = ""

    def has(self, code: Code) -> bool:
        return (
            not code.concepts.isdisjoint(self.concepts)
            or any(self._codes.match(f"{system} {value}") for value, system in code.spellings)
            or self._names.search(code.name) is not None
        )

    @cached_property
    def _codes(self) -> re.Pattern[str]:
        shaped = f"(?:{'|'.join(self.systems)})? (?:{self.codes or '(?!)'})"
        return re.compile(f"{shaped}|(?:{self.exact or '(?!)'})$")

    @cached_property
    def _names(self) -> re.Pattern[str]:
        return re.compile(rf"\b(?:{self.names})" if self.names else r"\A(?!)")


NOTHING = CodeList("nothing")


def union(lists: Collection[CodeList]) -> CodeList:
    """Has what any of the lists has. Most codes are on none, and one look at this settles that."""
    return CodeList(
        "any",
        "|".join(each.codes for each in lists if each.codes),
        "|".join(each.names for each in lists if each.names),
        tuple(concept for each in lists for concept in each.concepts),
        systems=tuple({system for each in lists for system in each.systems}),
        exact="|".join(each.exact for each in lists if each.exact),
    )


def snomed(*codes: int) -> str:
    """For `exact`. SNOMED's codes are long enough to be known where no system is given."""
    return f"(?:SNOMED)? (?:{'|'.join(map(str, codes))})"


def tags_in(lists: Iterable[CodeList], code: Code) -> set[str]:
    return {each.tag for each in lists if each.has(code)}


def mapped_tags_in(lists: Collection[CodeList], code: Code) -> set[str]:
    """The tags of the standard concept. Only if it has none does the source value speak."""
    return tags_in(lists, code.mapped or Code()) or tags_in(lists, code)


def spellings(codes: Iterable[tuple[str, str]]) -> tuple[Spelling, ...]:
    """Of each code as it was written, with its system."""
    found = (Spelling(spelling(value), system) for value, system in codes)
    return tuple(
        each
        for each in found
        if each.value and not each.value.startswith(ACCIDENTS.get(each.system, ()))
    )


def spelling(source_code: str) -> str:
    """`J189` for "j18.9 ", "ICD10CM:J18.9" and "J18.9 Pneumonia"; `49390` for "49390.0"."""
    if READ_CODE.fullmatch(source_code.strip()):
        return ""
    first, *_ = re.sub(r"^(ICD[\w-]*|NDC|RXNORM)[:|]", "", source_code.strip().upper()).split() or [
        ""
    ]
    return re.sub(r"^(\d{4,})[.,]0$", r"\1", first).replace(".", "").replace(",", "")
