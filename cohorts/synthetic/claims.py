"""The synthetic population as a health plan's claims, in the Tuva input layout."""

from datetime import date
from pathlib import Path

import pyarrow as pa

from cohorts.extracts.side_tables import AREAS
from cohorts.records.database import scratch_database, script
from cohorts.synthetic.drawing import Records
from cohorts.synthetic.vocabulary import CONCEPT, NDCS

POSITIONS = range(1, 26)
BLANK = (
    *("admit_source_code", "admit_type_code", "rendering_tin", "billing_tin", "total_cost_amount"),
    *(f"hcpcs_modifier_{at}" for at in range(1, 6)),
    "procedure_code_type",
    *(
        f"{stem}_{at}"
        for stem in ("diagnosis_poa", "procedure_code", "procedure_date")
        for at in POSITIONS
    ),
)
COLUMNS = {
    "eligibility": ["*"],
    "pharmacy_claim": ["*"],
    "medical_claim": [
        "* EXCLUDE (diagnoses)",
        *(f"diagnoses[{at}] AS diagnosis_code_{at}" for at in POSITIONS),
        *(f"NULL AS {name}" for name in BLANK),
    ],
}


def write_claims(folder: Path, records: Records) -> int:
    """Writes a CSV file for each table; counts rows. Claims have no measurements."""
    folder.mkdir(parents=True, exist_ok=True)
    ndcs = pa.table({"drug_concept_id": [CONCEPT[name] for name in NDCS], "ndc": [*NDCS.values()]})
    with scratch_database() as (db, _):
        for name, table in (records | {"ndcs": ndcs}).items():
            db.register(name, table)
        db.execute("SET VARIABLE today = ?", [date.today()])
        db.execute("SET VARIABLE flu_shot = ?", [CONCEPT["flu_shot"]])
        db.execute(script(__file__, "claims"))
        areas = db.sql(f"FROM {AREAS} JOIN location USING (location_id)")
        areas.select("* EXCLUDE (location_id)").write_csv(str(folder / f"{AREAS}.csv"))
        copies = (
            db.execute(
                f"COPY (SELECT {', '.join(columns)} FROM {name}) TO ? (FORMAT csv)",
                [str(folder / f"{name}.csv")],
            )
            for name, columns in COLUMNS.items()
        )
        return sum(copy.fetchall()[0][0] for copy in copies)
