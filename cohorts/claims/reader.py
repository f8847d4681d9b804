"""Reading a health plan's claims into the schema of records."""

from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.claims.checks import LACKS, about_lines
from cohorts.claims.tables import LAYOUT
from cohorts.extracts.finding import find_tables
from cohorts.extracts.groups import read_groups
from cohorts.extracts.loading import read_tables
from cohorts.extracts.partial import refuse_partial
from cohorts.extracts.side_tables import AREAS, DETAILS, read_areas, read_details
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms

TERMS = SourceTerms(
    tables={
        **dict.fromkeys(["persons", "deaths", "memberships"], "eligibility"),
        "medications": "pharmacy_claim",
    },
    person_id="person_id",
    coverage="spans of eligibility with a payer",
    mark_principal="give each claim's first diagnosis in diagnosis_code_1",
    explain_codes="map their places of service and bill types",
    about_unread="The site's mapping, or a column ndc_description for drugs, may explain them.",
)
PRINCIPAL_RULE = (
    "The first diagnosis of a facility's claim is principal. In a visit with no such claim, the "
    "first diagnosis of the clinician who saw the patient stood in."
)
SPENT = ("medical_claim", "pharmacy_claim", "placed", "gathered", "diagnosed", "listed")


def read_claims(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    db, options = request.db, request.options
    files = find_tables(source, request.scratch, LAYOUT)
    tables = read_tables(db, LAYOUT, files, options.date_order, request.progress)
    request.progress("Grouping claims into encounters", 1)
    db.execute("SET VARIABLE date_order = ?", [options.date_order or ""])
    # Medicare's files have Hispanic among the races.
    db.execute(
        "UPDATE eligibility SET ethnicity = race WHERE ethnicity = '' AND race ILIKE '%hisp%'"
    )
    notices = list(read_groups(db, "eligibility"))
    for name in ("members", "reversals", "encounters", "records"):
        db.execute(script(__file__, name))
    if not db.sql("FROM memberships WHERE day IS NOT NULL LIMIT 1").fetchall():
        raise InputError("The eligibility table has no span of enrollment. Export it whole.")
    notices += [*refuse_partial(db, LACKS, options.accept_unclear), *about_lines(db)]
    for table in SPENT:
        db.execute(f"DROP TABLE {table}")
    details = _contacts(db)
    if own := files.get(DETAILS):
        details = read_details(own[0], "person_id", request.reserved).combine_first(details)
    areas = files.get(AREAS)
    return ReadResult(
        tables=tables,
        absent=tuple(name for name in LAYOUT.tables if name not in tables),
        terms=TERMS,
        areas=read_areas(areas[0], _places(db)) if areas else None,
        details=details,
        notices=tuple(notices),
        principal_rule=PRINCIPAL_RULE,
        is_ranked=True,
    )


def _contacts(db: DuckDBPyConnection) -> pd.DataFrame:
    found = (
        db.sql("SELECT id, name, phone, email, address FROM people").to_arrow_table().to_pandas()
    )
    return found.set_index("id").dropna(axis="columns", how="all")


def _places(db: DuckDBPyConnection) -> pd.DataFrame:
    places = db.sql("SELECT DISTINCT zip FROM people WHERE zip IS NOT NULL").df()
    return places.set_index("zip", drop=False)
