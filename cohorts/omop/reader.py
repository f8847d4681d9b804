"""Reading an OMOP extract into the schema of records."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from cohorts.extracts.finding import find_tables
from cohorts.extracts.loading import read_tables
from cohorts.extracts.side_tables import AREAS, DETAILS, read_areas, read_details
from cohorts.omop.periods import read_periods
from cohorts.omop.tables import LAYOUT
from cohorts.records.database import script
from cohorts.records.reading import ReadRequest, ReadResult, SourceTerms

TERMS = SourceTerms(
    tables={
        "persons": "person",
        "deaths": "death",
        "encounters": "visit_occurrence",
        "encounter_parts": "visit_detail",
        "diagnoses": "condition_occurrence",
        "medications": "drug_exposure",
        "procedures": "procedure_occurrence",
        "measurements": "measurement",
        "observations": "observation",
        "coverage": "payer_plan_period",
    },
    person_id="person_id",
    coverage="payer plan periods",
    mark_principal="mark principal diagnoses in condition_status_concept_id (32902)",
    explain_codes="add the concept and concept_ancestor tables",
    about_unread="The vocabulary's concept and concept_ancestor tables may explain them.",
)


def read_omop(source: Path | bytes, request: ReadRequest) -> ReadResult:
    """`source` is a folder, a zip, or the bytes of a zip."""
    db = request.db
    files = find_tables(source, request.scratch, LAYOUT)
    tables = read_tables(db, LAYOUT, files, request.options.date_order, request.progress)
    db.from_arrow(pa.table({"ancestor": pa.array(request.concepts, pa.int64())})).create("listed")
    for name in ("repairs", "records", "codes"):
        db.execute(script(__file__, name))
    about_periods = read_periods(db)
    areas, details = files.get(AREAS), files.get(DETAILS)
    return ReadResult(
        tables=tables,
        absent=tuple(name for name in LAYOUT.tables if name not in tables),
        terms=TERMS,
        notices=about_periods,
        areas=read_areas(areas[0], _places(db)) if areas else None,
        details=read_details(details[0], "person_id", request.reserved) if details else None,
    )


def _places(db: DuckDBPyConnection) -> pd.DataFrame:
    """Each place where someone lives, with all that an area table may know it by."""
    places = db.sql(
        "SELECT location_id, min(location_source_value) AS location_source_value, "
        "min(zip) AS zip, min(county) AS county "
        "FROM (SELECT DISTINCT location AS location_id FROM person WHERE location IS NOT NULL) "
        "LEFT JOIN location USING (location_id) GROUP BY ALL"
    )
    return places.df().set_index("location_id", drop=False)
