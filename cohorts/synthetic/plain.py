"""A population's records as four plain files, with words and ICD codes for every concept."""

import pandas as pd

from cohorts.extracts.side_tables import DETAILS
from cohorts.synthetic import vocabulary
from cohorts.synthetic.drawing import Records

SEXES = {8532: "female", 8507: "male"}
RACES = {
    8527: "White",
    8516: "Black",
    8515: "Asian",
    8657: "American Indian",
    8557: "Pacific Islander",
}
ETHNICITIES = {38003563: "Hispanic", 38003564: "not Hispanic"}
SETTINGS = {
    vocabulary.ED: "emergency",
    vocabulary.STAY: "inpatient",
    vocabulary.CLINIC: "outpatient",
    vocabulary.URGENT_CARE: "urgent care",
    vocabulary.TELEHEALTH: "telehealth",
}


def plain_files(records: Records) -> dict[str, str]:
    """The text of each CSV file, by its name."""
    cdm = {name: table.to_pandas() for name, table in records.items()}
    providers, sites, concepts = (
        cdm[table].set_index(f"{table}_id")[f"{table}_name"]
        for table in ("provider", "care_site", "concept")
    )
    people = cdm["person"].merge(cdm["death"], "left").merge(cdm[DETAILS])
    born = {part: people[f"{part}_of_birth"] for part in ("year", "month", "day")}
    visits, found, drugs = (
        cdm["visit_occurrence"],
        cdm["condition_occurrence"],
        cdm["drug_exposure"],
    )
    principal = found.condition_status_concept_id == vocabulary.PRINCIPAL
    files = {
        "patients": {
            "patient_id": people.person_id,
            "birth_date": pd.to_datetime(pd.DataFrame(born)),
            "sex": people.gender_concept_id.map(SEXES),
            "race": people.race_concept_id.map(RACES),
            "ethnicity": people.ethnicity_concept_id.map(ETHNICITIES),
            **{name: people[name] for name in ("death_date", "name", "phone", "clinic")},
        },
        "visits": {
            "patient_id": visits.person_id,
            "visit_id": visits.visit_occurrence_id,
            "start_date": visits.visit_start_date,
            "end_date": visits.visit_end_date,
            "setting": visits.visit_concept_id.map(SETTINGS),
            "clinician": visits.provider_id.map(providers),
            "facility": visits.care_site_id.map(sites),
        },
        "diagnoses": {
            "patient_id": found.person_id,
            "visit_id": found.visit_occurrence_id,
            "date": found.condition_start_date,
            "code": found.condition_source_value,
            "principal": principal.map({True: "yes", False: "no"}),
        },
        "medications": {
            "patient_id": drugs.person_id,
            "date": drugs.drug_exposure_start_date,
            "drug": drugs.drug_concept_id.map(concepts),
            **{name: drugs[name] for name in ("quantity", "days_supply", "refills")},
            "prescriber": drugs.provider_id.map(providers),
        },
    }
    return {f"{name}.csv": pd.DataFrame(cells).to_csv(index=False) for name, cells in files.items()}
