"""Reading four plain files into the schema of records."""

import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.extracts.finding import find_tables
from cohorts.extracts.groups import read_groups, texts_in
from cohorts.extracts.loading import read_tables
from cohorts.extracts.partial import Lack, refuse_partial
from cohorts.plain.tables import DETAILS, LAYOUT
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms
from cohorts.tables.cells.answers import NO, YES, answer_key
from cohorts.tables.cells.problems import listed, quoted

TERMS = SourceTerms(
    tables={"persons": "patients", "deaths": "patients", "encounters": "visits"},
    person_id="patient_id",
    mark_principal="write yes in the column principal for each visit's principal diagnosis",
    explain_codes="write settings and codes as the specification does",
    about_unread="The specification of the files says how to write them.",
)
ICD = r"([A-Za-z]\d\w|\d{3})[\w.]*"
SEVERAL_CODES = rf"{ICD}([ ,;|/]+{ICD})+[ ,;|]*"
PRINCIPAL = r"p|(principal|principle|primary|main|first)( (dx|diagnosis))?"
NOT_PRINCIPAL = r"s|\d+|(secondary|other|additional|admitting|admission)( (dx|diagnosis))?|"
LACKS = (
    Lack(
        "people with records are not in patients",
        "SELECT count() FILTER (persons.person IS NULL), count() FROM (SELECT person FROM "
        "encounters UNION SELECT person FROM diagnoses UNION SELECT person FROM medications) "
        "AS seen LEFT JOIN persons USING (person) WHERE seen.person IS NOT NULL",
    ),
    Lack(
        "visits that diagnoses name are not in visits",
        "SELECT count() FILTER (visit NOT IN (SELECT visit FROM encounters WHERE visit > 0)), "
        "count() FROM (SELECT DISTINCT visit FROM diagnoses WHERE visit IS NOT NULL)",
    ),
)


def read_plain(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    db = request.db
    files = find_tables(source, request.scratch, LAYOUT)
    tables = read_tables(db, LAYOUT, files, request.options.date_order, request.progress)
    notices = list(read_groups(db, "patients"))
    for table in LAYOUT.tables:  # Two of them have the names of the schema's tables.
        db.execute(f"ALTER TABLE {table} RENAME TO given_{table}")
    _refuse_lists_of_codes(db)
    _read_principal(db)
    db.execute(script(__file__, "records"))
    notices += refuse_partial(db, LACKS, request.options.accept_unclear)
    if not db.sql("FROM deaths LIMIT 1").fetchall():
        notices.append("No patient has a death_date, so any who have died cannot be left out.")
    return ReadResult(
        tables=tables,
        absent=tuple(name for name in LAYOUT.tables if name not in tables),
        terms=TERMS,
        details=_details(db),
        notices=tuple(notices),
    )


def _refuse_lists_of_codes(db: DuckDBPyConnection) -> None:
    query = "SELECT min(code) FROM (SELECT DISTINCT code FROM given_diagnoses) WHERE code ~ ?"
    [(several,)] = db.execute(query, [SEVERAL_CODES]).fetchall()
    if several:
        raise InputError(
            f"In diagnoses, {quoted(several)} is several codes. Give each its own row."
        )


def _read_principal(db: DuckDBPyConnection) -> None:
    """Makes the table `principal_words`. The outcome rests on them, so none is guessed at."""
    meant = {text: is_principal(text) for text in texts_in(db, "given_diagnoses", "principal")}
    if unknown := [text for text, principal in meant.items() if principal is None]:
        raise InputError(f"In diagnoses, principal has {listed(unknown)}. Write yes or no.")
    yes = pa.array([text for text in meant if meant[text]], pa.string())
    db.from_arrow(pa.table({"text": yes})).create("principal_words")


def is_principal(text: str) -> bool | None:
    """Yes, a word for it, or a rank of 1. None for a text that says neither yes nor no."""
    key = answer_key(text)
    if key == YES or re.fullmatch(PRINCIPAL, key):
        return True
    return False if key == NO or re.fullmatch(NOT_PRINCIPAL, key) else None


def _details(db: DuckDBPyConnection) -> pd.DataFrame:
    given = f"SELECT DISTINCT id, {', '.join(DETAILS)} FROM given_patients WHERE id IS NOT NULL"
    details = db.sql(given).df().astype("str").set_index("id")
    if details.index.has_duplicates:
        twice = details.index[details.index.duplicated()].min()
        raise InputError(f"The patients table has different rows for person {quoted(twice)}.")
    return details.loc[:, details.ne("").any()]
