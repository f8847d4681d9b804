"""The synthetic population as a FHIR R4 Bulk Data export, in the manner of US Core."""

import json
from pathlib import Path

import duckdb
import pyarrow as pa

from cohorts.extracts.side_tables import AREAS
from cohorts.records.database import script
from cohorts.synthetic.drawing import Records
from cohorts.synthetic.vocabulary import CODES, CONCEPT, NDCS

TYPES = (
    *("Patient", "Encounter", "Condition", "MedicationRequest", "Observation", "Procedure"),
    *("Coverage", "Practitioner", "Organization"),
)


def write_fhir(folder: Path, records: Records) -> int:
    """Writes a file for each type, a manifest and the area measures; counts resources."""
    folder.mkdir(parents=True, exist_ok=True)
    codes = [
        {"concept": CONCEPT[key], "key": key, "code": code or NDCS.get(key), "name": name}
        for key, (code, name) in CODES.items()
    ]
    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        for name, table in (records | {"codes": pa.Table.from_pylist(codes)}).items():
            db.register(name, table)
        db.execute(script(__file__, "fhir"))
        output = [_write(db, folder, kind) for kind in TYPES]
        db.table("areas").write_csv(str(folder / f"{AREAS}.csv"))
    manifest = {"request": "https://fhir.example/Group/demo/$export", "output": output, "error": []}
    (folder / "manifest.json").write_text(json.dumps(manifest, indent=2), encoding="utf-8")
    return sum(int(each["count"]) for each in output)


def _write(db: duckdb.DuckDBPyConnection, folder: Path, kind: str) -> dict[str, str | int]:
    name = f"{kind}.ndjson"
    [(count,)] = db.execute(
        f"COPY fhir_{kind} TO ? (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\t')",
        [str(folder / name)],
    ).fetchall()
    return {"type": kind, "url": f"https://fhir.example/files/{name}", "count": count}
