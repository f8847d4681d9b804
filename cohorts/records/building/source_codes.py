"""Each distinct code of a source, with all that the source says of it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from duckdb import DuckDBPyConnection

from cohorts.records.codes.lists import ANY_SYSTEM, LOCAL, Code, Spelling, spelling, spellings
from cohorts.records.codes.mapping import as_shown
from cohorts.records.codes.products import BARE_NUMBER, NDC_OR_RXNORM, is_drug_code
from cohorts.records.database import script

VISITS = ("encounters", "encounter_parts")
WORD = re.compile(
    r"(?<![\da-z-])(?!icd|snomed|rxnorm|loinc|local:)[a-z_]{4,}(?![\d])", re.IGNORECASE
)
# A dotted ICD code, a LOINC code or an NDC, which no site's own code is likely to look like.
UNMISTAKABLE = re.compile(
    r"ICD|([A-Z]\d[\dA]|\d{3})\.\d[\dA-Z]{0,3}\b|\d{3,6}-\d$|\d{11}$|\d{4,5}-\d{3,4}-\d",
    re.IGNORECASE,
)
UUID = re.compile(r"[\da-f]{8}-[\da-f-]{27}", re.IGNORECASE)
VISIT_ID = re.compile(rf"{UUID.pattern}|[\d|-]{{10,}}$", re.IGNORECASE)
# Among a site's own numbers, about one in a thousand is a listed product's by chance.
SHARE_LISTED, FEWEST_LISTED = 0.01, 5

Codings = list[tuple[str, str]]  # Each value as it was written, with its system.


@dataclass(frozen=True)
class SourceCode:
    """A row of sql/codes.sql. `concept`, `name` and `standard` are of its standard codings."""

    key: int
    meaning: int
    domain: str
    text: str
    qualifier: str
    concept: int | None
    given_concept: int
    qualifier_concept: int
    broader: list[int]
    name: str
    given_names: list[str]
    qualifier_name: str
    standard: Codings
    given: Codings
    qualifiers: Codings

    @property
    def words(self) -> str:
        return words_in(self.text)

    @property
    def given_name(self) -> str:
        return min(self.given_names, default="")

    @property
    def given_values(self) -> list[str]:
        return [value for value, _ in self.given]

    @property
    def values(self) -> list[str]:
        return [value for value, _ in (*self.given, *self.standard)]

    @property
    def is_named_in_a_standard(self) -> bool:
        """Whether a drug is known to be what its name says, even if that is on no list."""
        coded = any(is_drug_code(each) or each.system == "CVX" for each in self.code.spellings)
        return bool(self.name or (coded and self.code.name))

    @property
    def label(self) -> str:
        """What an admin knows it by, and maps it by. Some sites put a visit's ID in its text."""
        text = "" if self.domain in VISITS and VISIT_ID.match(self.text) else as_shown(self.text)
        concept = self.given_concept or self.concept
        coded = (
            ", ".join(self.given_values) or self.given_name or (concept and f"concept {concept}")
        )
        return text or as_shown(coded or "(blank)")

    @property
    def full_label(self) -> str:
        """With a visit's standard coding, a drug's route or a payer's plan."""
        standard = f"concept {self.concept}" if self.concept else "".join(self.values[-1:])
        more = standard if self.domain in VISITS else self.qualifier or self.qualifier_name
        return self.label if more in self.label else as_shown(f"{self.label} / {more}")

    @property
    def spelled_as_given(self) -> tuple[Spelling, ...]:
        return spellings([*self._text_as_code, *self.given])

    @cached_property
    def code(self) -> Code:
        # The text and further names may add a drug's form or a visit's setting.
        if self.domain in ("medications", *VISITS):
            names = [*([self.name] if self.name else self.given_names), self.words]
        else:
            names = [self.name or self.given_name or self.words]
        qualifier = (self.qualifier_name, self.qualifier if self.qualifier[:1].isalpha() else "")
        mapped = Code(
            frozenset([self.concept or 0, *self.broader]) - {0},
            spellings(self.standard),
            self.name.lower(),
        )
        # Beside a standard coding with a name, the site's text may be from any system.
        doubtful = self.name and self.domain not in VISITS and not UNMISTAKABLE.match(self.text)
        return Code(
            mapped.concepts | ({self.given_concept} - {0}),
            (spellings(self.given) if doubtful else self.spelled_as_given) + mapped.spellings,
            " ".join(filter(None, names)).lower(),
            self.qualifier_concept,
            spellings(self.qualifiers),
            " ".join(dict.fromkeys(each.lower() for each in qualifier if each)),
            mapped,
        )

    @property
    def _text_as_code(self) -> Codings:
        has_system = self.domain not in VISITS and any(system for _, system in self.given)
        return [] if has_system else [(self.text, ANY_SYSTEM)]


def source_codes(
    db: DuckDBPyConnection, domains: list[str], product_name: Callable[[Code], str]
) -> list[SourceCode]:
    """Where drugs come as bare numbers, the share that are listed products tells their system."""
    rows = db.execute(script(__file__, "codes"), {"domains": domains}).fetchall()
    found = [SourceCode(*row) for row in rows]
    numbers = {spelling(each.text) for each in found if _is_bare_drug(each)}
    listed = sum(bool(product_name(Code(spellings=(Spelling(each),)))) for each in numbers)
    is_local = listed < SHARE_LISTED * len(numbers)
    if not is_local and listed < FEWEST_LISTED:
        return found
    system = LOCAL if is_local else NDC_OR_RXNORM
    return [
        replace(each, given=[(each.text, system)]) if _is_bare_drug(each) else each
        for each in found
    ]


def _is_bare_drug(found: SourceCode) -> bool:
    return (
        found.domain == "medications"
        and not (found.given or found.name or found.given_names or found.words)
        and BARE_NUMBER.fullmatch(spelling(found.text)) is not None
    )


def words_in(text: str) -> str:
    """The text, if it is in words and is not just a code."""
    return text if WORD.search(text) and not UUID.fullmatch(text) else ""
