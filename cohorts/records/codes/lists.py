"""A code as an extract gives it, and a list that it may be on."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

MODEL_LABELLED = "Model-labelled; no clinician or coder has reviewed it"
# The UK's Read codes begin as ICD-10's do, and mean other things: J10y400 is reflux.
READ_CODE = re.compile(r"[A-Z](\w\.{3}|\w\w\.\.|\w{3}\.|(?=\w{0,3}[yz])\w{4})(\d\d)?")


@dataclass(frozen=True)
class Code:
    """All that is known of one distinct code. Some sources tell more than others.

    `concepts` has its concept IDs, with the broader ones. `spellings` has its codes of any other
    system, without points, and `name` its names in lower case. The qualifier is a drug's
    route, or an observation's answer. `mapped` is what its standard coding alone says.
    """

    concepts: frozenset[int] = frozenset()
    spellings: tuple[str, ...] = ()
    name: str = ""
    qualifier: int = 0
    qualifier_name: str = ""
    mapped: "Code | None" = None

    def nameless(self) -> "Code":
        return replace(self, name="", mapped=self.mapped and self.mapped.nameless())


@dataclass(frozen=True)
class CodeList:
    """`codes` matches from the start of a spelling, and `names` from the start of any word."""

    tag: str
    codes: str = ""
    names: str = ""
    concepts: tuple[int, ...] = ()
    source: str = MODEL_LABELLED

    def has(self, code: Code) -> bool:
        return (
            not code.concepts.isdisjoint(self.concepts)
            or any(map(self._codes.match, code.spellings))
            or self._names.search(code.name) is not None
        )

    @cached_property
    def _codes(self) -> re.Pattern[str]:
        return re.compile(self.codes or "(?!)")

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
    )


def tags_in(lists: Iterable[CodeList], code: Code) -> set[str]:
    return {each.tag for each in lists if each.has(code)}


def mapped_tags_in(lists: Collection[CodeList], code: Code) -> set[str]:
    """The tags of the standard concept. Only if it has none does the source value speak."""
    return tags_in(lists, code.mapped or Code()) or tags_in(lists, code)


def spelling(source_code: str) -> str:
    """`J189` for "j18.9 ", "ICD10CM:J18.9" and "J18.9 Pneumonia"; `49390` for "49390.0"."""
    if READ_CODE.fullmatch(source_code.strip()):
        return ""
    first, *_ = re.sub(r"^ICD[\w-]*[:|]", "", source_code.strip().upper()).split() or [""]
    return re.sub(r"^(\d{4,})[.,]0$", r"\1", first).replace(".", "").replace(",", "")
