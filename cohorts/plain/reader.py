"""Reading four plain files into the schema of records."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.errors import InputError
from cohorts.extracts.finding import find_tables
from cohorts.extracts.loading import read_tables
from cohorts.plain import words
from cohorts.plain.tables import DETAILS, LAYOUT
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms
from cohorts.records.schema import GROUPS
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


def read_plain(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    db = request.db
    files = find_tables(source, request.scratch, LAYOUT)
    tables = read_tables(db, LAYOUT, files, request.options.date_order, request.progress)
    for table in LAYOUT.tables:  # Two of them have the names of the schema's tables.
        db.execute(f"ALTER TABLE {table} RENAME TO given_{table}")
    _refuse_lists_of_codes(db)
    _read_principal(db)
    notices = [notice for column in GROUPS for notice in _read_groups(db, column)]
    db.execute(script(__file__, "records"))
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
    meant = {text: words.is_principal(text) for text in _texts(db, "diagnoses", "principal")}
    if unknown := [text for text, principal in meant.items() if principal is None]:
        raise InputError(f"In diagnoses, principal has {listed(unknown)}. Write yes or no.")
    yes = pa.array([text for text in meant if meant[text]], pa.string())
    db.from_arrow(pa.table({"text": yes})).create("principal_words")


def _read_groups(db: DuckDBPyConnection, column: str) -> Iterator[str]:
    """Writes each patient's group over their own words for it, and names any that fit none."""
    meant = {text: words.group_of(column, text) for text in _texts(db, "patients", column)}
    db.execute(
        f"UPDATE given_patients SET {column} = MAP(?::TEXT[], ?::TEXT[])[{column}]",
        [list(meant), list(meant.values())],
    )
    if unknown := [text for text in meant if not (meant[text] or words.tells_nothing(text))]:
        yield f"In patients, a {column} of {listed(unknown)} counts as unknown."


def _texts(db: DuckDBPyConnection, table: str, column: str) -> list[str]:
    """The commonest first."""
    query = f"SELECT {column} FROM given_{table} GROUP BY ALL ORDER BY count() DESC, 1"
    return [text for (text,) in db.sql(query).fetchall()]


def _details(db: DuckDBPyConnection) -> pd.DataFrame:
    given = f"SELECT DISTINCT id, {', '.join(DETAILS)} FROM given_patients WHERE id IS NOT NULL"
    details = db.sql(given).df().astype("str").set_index("id")
    if details.index.has_duplicates:
        twice = details.index[details.index.duplicated()].min()
        raise InputError(f"The patients table has different rows for person {quoted(twice)}.")
    return details.loc[:, details.ne("").any()]
