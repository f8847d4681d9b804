"""Reading a health plan's claims into the schema of records."""

from pathlib import Path

import pandas as pd
from duckdb import DuckDBPyConnection

from cohorts.claims.checks import about_lines, refuse_partial
from cohorts.claims.tables import LAYOUT
from cohorts.extracts.finding import find_tables
from cohorts.extracts.loading import read_tables
from cohorts.extracts.side_tables import AREAS, DETAILS, read_areas, read_details
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms

TERMS = SourceTerms(
    tables={
        **dict.fromkeys(["persons", "deaths", "memberships"], "eligibility"),
        "medications": "pharmacy_claim",
    },
    person_id="person_id",
    coverage="spans of eligibility",
    mark_principal="give each claim's first diagnosis in diagnosis_code_1",
    explain_codes="map their places of service and bill types",
    about_unread="A column ndc_description in pharmacy_claim may explain drugs.",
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
    for name in ("members", "reversals", "encounters", "records"):
        db.execute(script(__file__, name))
    notices = (*refuse_partial(db, accepted=options.accept_unclear), *about_lines(db))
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
        notices=notices,
        principal_rule=PRINCIPAL_RULE,
    )


def _contacts(db: DuckDBPyConnection) -> pd.DataFrame:
    found = db.sql("SELECT id, name, phone, address FROM people").to_arrow_table().to_pandas()
    return found.set_index("id").dropna(axis="columns", how="all")


def _places(db: DuckDBPyConnection) -> pd.DataFrame:
    places = db.sql("SELECT DISTINCT zip FROM people WHERE zip IS NOT NULL").df()
    return places.set_index("zip", drop=False)
