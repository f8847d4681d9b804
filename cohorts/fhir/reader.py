"""Reading a FHIR R4 export into the schema of records."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from asthma_portal.progress import within
from cohorts.extracts.finding import unpack_tables
from cohorts.extracts.layout import ExtractLayout
from cohorts.extracts.members import members_of
from cohorts.extracts.side_tables import AREAS, read_areas
from cohorts.fhir import checks
from cohorts.fhir.exports import current_files
from cohorts.fhir.flattening import Flattener
from cohorts.fhir.loading import Loader
from cohorts.fhir.people import DETAILS
from cohorts.fhir.resources import TYPE_NAMES, Concept
from cohorts.fhir.rows import RowFiles
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms
from cohorts.tables.cells.problems import listed

BESIDE = ExtractLayout(tables={}, required=(), command="fhir_cohort", side_tables=(AREAS,))
TERMS = SourceTerms(
    tables={
        "persons": "Patient",
        "deaths": "Patient",
        "encounters": "Encounter",
        "diagnoses": "Condition",
        "medications": "MedicationRequest",
        "procedures": "Procedure",
        "measurements": "Observation",
        "observations": "Observation",
        "coverage": "Coverage",
    },
    person_id="subject",
    coverage="Coverage resources",
    mark_principal="export Encounter.diagnosis with its rank",
    explain_codes="map the site's own types of visit",
    about_unread="Standard codings, or the site's mapping, may explain them.",
)


def read_fhir(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    db, flattener = request.db, Flattener(request.options)
    with members_of(source) as members, ThreadPoolExecutor(1) as thread:
        files = current_files(members)
        rows = RowFiles(db, request.scratch / "rows", thread)
        loader = Loader(flattener, rows, within(request.progress, 0, 0.9))
        loader.load(files)
        areas = unpack_tables(members, request.scratch, BESIDE).get(AREAS)
    request.progress("Following the references", 0.9)
    _create_names(db, flattener)
    db.execute(script(__file__, "references"))
    found = dict(db.sql("SELECT kind, count() FROM latest GROUP BY kind").fetchall())
    counts = {kind: found[kind] for kind in TYPE_NAMES.values() if kind in found}
    checks.require_types(counts)
    for name in ("visits", "records"):
        db.execute(script(__file__, name))
    checks.refuse_shared_ids(db, files)
    notices = [
        *checks.about_references(db),
        *checks.about_record_numbers(db, request.options.mrn_system),
        *checks.about_dates(db, flattener.days),
        *_about_unread(db, found, loader),
    ]
    return ReadResult(
        tables=counts,
        absent=tuple(kind for kind in dict.fromkeys(TERMS.tables.values()) if kind not in counts),
        terms=TERMS,
        details=_details(db),
        areas=read_areas(areas[0], _places(db)) if areas else None,
        notices=tuple(notices),
        principal_rule=checks.principal_rule(db),
        mrn_system=checks.only_system(db),
    )


def _create_names(db: DuckDBPyConnection, flattener: Flattener) -> None:
    stay = flattener.concepts.number(Concept(text="Admission"), "IMP")
    db.execute("SET VARIABLE stay = ?", [stay])
    flattener.concepts.create(db)
    displays = {"party": list(flattener.displays), "name": list(flattener.displays.values())}
    db.from_arrow(pa.table(displays, pa.schema(dict.fromkeys(displays, pa.string())))).create(
        "displays"
    )


def _about_unread(db: DuckDBPyConnection, found: dict[str, int], loader: Loader) -> Iterator[str]:
    [(merged,)] = db.sql("SELECT count() FROM merges").fetchall()
    if merged:
        yield (
            f"Patients merged into another, who now has their records: {merged:,}. Work in the "
            "portal, such as an enrollment, stays under the old ID."
        )
    if gone := found.get("withdrawn", 0) + found.get("deleted", 0):
        yield f"Resources left out as deleted, cancelled, refuted, planned or in error: {gone:,}."
    if loader.unread:
        yield f"Types of resource that are not read: {listed(sorted(loader.unread))}."
    if loader.ignored:
        yield f"Files that hold no FHIR, and are not read: {listed(sorted(loader.ignored))}."


def _details(db: DuckDBPyConnection) -> pd.DataFrame:
    columns = ", ".join(f"texts['{name}'] AS {name}" for name in DETAILS)
    found = db.sql(f"SELECT id, {columns} FROM people").to_arrow_table()
    return found.to_pandas().set_index("id").dropna(axis="columns", how="all")


def _places(db: DuckDBPyConnection) -> pd.DataFrame:
    places = db.sql("SELECT DISTINCT location AS zip FROM persons WHERE location IS NOT NULL")
    return places.df().set_index("zip", drop=False)
