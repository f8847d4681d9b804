"""What a reader is given, and what it gives back.

A reader is a function. It makes tables, or better views, with the names of `sql/schema.sql`. It may
make others under any other name. It refuses bad input with an `InputError`.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.progress import Progress
from cohorts.records.options import BuildOptions


@dataclass(frozen=True, kw_only=True)
class ReadRequest:
    """`scratch` is a folder that is gone afterward, and `progress` runs from 0 to 1.

    `concepts` are the concept IDs on any code list, and so the only broader ones worth giving.
    `reserved` are the cohort's own columns, whose names no detail may take.
    """

    db: DuckDBPyConnection
    scratch: Path
    options: BuildOptions
    progress: Progress
    concepts: frozenset[int]
    reserved: frozenset[str]


@dataclass(frozen=True, kw_only=True)
class SourceTerms:
    """A source's own words, for messages. `tables` has its name for each table of the schema."""

    tables: dict[str, str] = field(default_factory=dict)
    person_id: str = "patient ID"
    coverage: str = "coverage records"
    mark_principal: str = "mark principal diagnoses"
    explain_codes: str = "add their standard codes"
    about_unread: str = "Standard codes or names may explain them."

    def table(self, name: str) -> str:
        return self.tables.get(name, name)


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadResult:
    """`tables` has the rows of each of the source's tables that was found, and `absent` the others.

    `details`, such as names and phone numbers, are text by person's `id`. `areas` are numbers by
    person's `location`, in columns named area_*. `notices` are passed on to the admin.
    `principal_rule` says what stood in for the principal diagnosis, if the source marks none.
    `is_ranked` says that each bill has one first diagnosis, so a visit may rightly have several.
    `mrn_system` is the system of every person's `id`, if the source tells it.
    """

    tables: dict[str, int]
    absent: tuple[str, ...] = ()
    terms: SourceTerms = field(default_factory=SourceTerms)
    details: pd.DataFrame | None = None
    areas: pd.DataFrame | None = None
    notices: tuple[str, ...] = ()
    principal_rule: str = ""
    is_ranked: bool = False
    mrn_system: str | None = None

    def has(self, table: str) -> bool:
        """Whether the source's counterpart to this table of the schema was found."""
        return self.terms.table(table) in self.tables


Reader = Callable[[ReadRequest], ReadResult]
