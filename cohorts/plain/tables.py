"""The columns that are read from each file, under the short names that sql/ uses."""

from cohorts.extracts.layout import ExtractLayout, Field, FieldType

PERSON = Field("patient_id", FieldType.KEY, needed=True)
DETAILS = (
    *("name", "first_name", "last_name", "phone", "email", "address", "language", "clinic"),
    "fhir_id",
)


def _texts(*columns: str) -> dict[str, Field]:
    return {column: Field(column, FieldType.TEXT) for column in columns}


TABLES = {
    "patients": {
        "person": PERSON,
        "id": Field("patient_id", FieldType.ID),
        "born_as_written": Field("birth_date", FieldType.TEXT),
        "born": Field("birth_date", FieldType.DATE, needed=True),
        "died": Field("death_date", FieldType.DATE),
        "sex": Field("sex gender", FieldType.TEXT),
        **_texts("race", "ethnicity", *DETAILS),
    },
    "visits": {
        "person": PERSON,
        "visit": Field("visit_id", FieldType.KEY, needed=True),
        "day": Field("start_date", FieldType.DATE, needed=True),
        "ended": Field("end_date", FieldType.DATE),
        "setting": Field("setting", FieldType.TEXT, needed=True),
        **_texts("clinician", "facility"),
    },
    "diagnoses": {
        "person": PERSON,
        "visit": Field("visit_id", FieldType.KEY, needed=True),
        "day": Field("date", FieldType.DATE),
        "code": Field("code", FieldType.TEXT, needed=True),
        **_texts("principal"),
    },
    "medications": {
        "person": PERSON,
        "day": Field("date", FieldType.DATE, needed=True),
        "drug": Field("drug", FieldType.TEXT, needed=True),
        "value": Field("quantity", FieldType.NUMBER),
        "supply": Field("days_supply", FieldType.NUMBER),
        "refills": Field("refills", FieldType.NUMBER),
        **_texts("route", "ndc", "rxnorm", "prescriber"),
    },
}

LAYOUT = ExtractLayout(
    tables=TABLES, required=("patients", "visits", "diagnoses"), command="omop_cohort"
)


def columns_by_file() -> dict[str, tuple[list[str], list[str]]]:
    """Each file's needed columns, and its others."""
    found = {}
    for table, fields in TABLES.items():
        needed = [each.columns for each in fields.values() if each.needed]
        named = (each.columns.split()[0] for each in fields.values())
        found[table] = needed, [name for name in named if name not in needed]
    return found
