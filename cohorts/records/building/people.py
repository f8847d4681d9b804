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
        values[name] = rows[name].where(rows[name].isin(groups), UNKNOWN).astype("category")
    return pd.DataFrame(values)


def area_measures(read: ReadResult, rows: pd.DataFrame) -> pd.DataFrame:
    if read.areas is None:
        return rows[[]]
    place, places = pd.factorize(rows["location"], use_na_sentinel=False)
    return read.areas.reindex(places).take(place).reset_index(drop=True)


def area_feature(name: str) -> Feature:
    label = f"the neighborhood's {name.removeprefix('area_').replace('_', ' ')}"
    return Feature(name, Kind.NUMBER, AREA_WORDING.get(name, Wording(label)))


def fhir_ids(db: DuckDBPyConnection) -> pd.Series:
    """By ID, where the source gives one."""
    found = db.sql("SELECT id, min(fhir_id) FROM source.persons WHERE fhir_id != '' GROUP BY id")
    ids: pd.Series = found.to_arrow_table().to_pandas().set_index("id").iloc[:, 0]
    return ids


def details(read: ReadResult, rows: pd.DataFrame, known: pd.Series) -> pd.DataFrame:
    """The source's details, and the FHIR ID if it is `known` and not among them."""
    given = pd.DataFrame() if read.details is None else read.details
    person, ids = pd.factorize(rows["id"])
    found = given.reindex(ids)
    if len(known) and not any(map(is_fhir_id, given.columns)):
        found[FHIR_ID] = known.reindex(ids).astype("str")
    return found.fillna("").reset_index(drop=True).take(person).reset_index(drop=True)


def header_details(db: DuckDBPyConnection) -> pd.DataFrame:
    """Each row's birth date and usual clinician, if the records tell anyone's."""
    found: pd.DataFrame = db.sql(script(__file__, "header")).to_arrow_table().to_pandas()
    return found.dropna(axis="columns", how="all")


def with_header(given: pd.DataFrame, header: pd.DataFrame) -> pd.DataFrame:
    """Adds those of the header's details that the site's own do not have."""
    names = [
        name
        for name in header.columns
        if not any(named_like(str(own), SITE_NAMES[name]) for own in given)
    ]
    return given.assign(**{name: header[name].astype("str").fillna("") for name in names})
