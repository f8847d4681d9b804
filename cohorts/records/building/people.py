"""What is known of the person rather than from records: demographics, area and details."""

import pandas as pd
from duckdb import DuckDBPyConnection

from cohorts.features import Feature, Kind, Wording
from cohorts.patient_table import BIRTH_DATE, FHIR_ID, USUAL_CLINICIAN, is_fhir_id
from cohorts.records.catalog.people import AREA_WORDING
from cohorts.records.database import script
from cohorts.records.reading import ReadResult
from cohorts.records.schema import GROUPS
from cohorts.tables.cells.names import named_like

UNKNOWN = "unknown or not reported"
SITE_NAMES = {
    BIRTH_DATE: r"dob|date of birth|birth ?date",
    USUAL_CLINICIAN: r"(usual |primary (care )?)?(pcp|clinician|provider|physician|doctor)( name)?",
}


def demographics(rows: pd.DataFrame) -> pd.DataFrame:
    values: dict[str, pd.Series] = {"age": rows["age"].astype(float)}
    for name, groups in GROUPS.items():
        known = rows[name].map({group: group for group in groups})
        values[name] = known.fillna(UNKNOWN).astype("category")
    return pd.DataFrame(values)


def area_measures(read: ReadResult, rows: pd.DataFrame) -> pd.DataFrame:
    if read.areas is None:
        return rows[[]]
    return read.areas.reindex(rows["location"]).reset_index(drop=True)


def area_feature(name: str) -> Feature:
    label = f"the neighborhood's {name.removeprefix('area_').replace('_', ' ')}"
    return Feature(name, Kind.NUMBER, AREA_WORDING.get(name, Wording(label)))


def details(db: DuckDBPyConnection, read: ReadResult, rows: pd.DataFrame) -> pd.DataFrame:
    """The source's details, and the FHIR ID if it is known and not among them."""
    given = pd.DataFrame() if read.details is None else read.details
    found = given.reindex(rows["id"])
    ids = db.sql("SELECT id, min(fhir_id) FROM source.persons WHERE fhir_id != '' GROUP BY id")
    if not any(map(is_fhir_id, given.columns)) and (known := dict(ids.fetchall())):
        found[FHIR_ID] = found.index.map(known).astype("str")
    return found.fillna("").reset_index(drop=True)


def with_header_details(db: DuckDBPyConnection, given: pd.DataFrame) -> pd.DataFrame:
    """Add the birth date and usual clinician, if the records tell and the site's details do not."""
    found = db.sql(script(__file__, "header")).df().dropna(axis="columns", how="all")
    names = [
        name
        for name in SITE_NAMES
        if name in found and not any(named_like(str(own), SITE_NAMES[name]) for own in given)
    ]
    return pd.concat([given, found[names].astype("str").fillna("")], axis="columns")
