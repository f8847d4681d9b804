"""The columns that are read from each table, under the short names that sql/ uses.

CDM 5.3 and 5.4 agree on all of them.
"""

from cohorts.extracts.layout import ExtractLayout, Field, FieldType
from cohorts.extracts.side_tables import AREAS, DETAILS

PERSON = Field("person_id", FieldType.KEY, needed=True)
PROVIDER = Field("provider_id", FieldType.KEY)
VISIT = Field("visit_occurrence_id", FieldType.KEY)
RESULT = {
    "qualifier": Field("value_as_concept_id", FieldType.WHOLE),
    "value": Field("value_as_number", FieldType.NUMBER),
    "unit": Field("unit_concept_id", FieldType.WHOLE),
    "unit_text": Field("unit_source_value", FieldType.TEXT),
}


def _dated(stem: str, *, needed: bool = True) -> Field:
    return Field(f"{stem}_date {stem}_datetime", FieldType.DATE, needed)


def _coded(stem: str, day: str, *, needed: bool = True) -> dict[str, Field]:
    return {
        "person": PERSON,
        "day": _dated(day),
        "concept": Field(f"{stem}_concept_id", FieldType.WHOLE, needed),
        "source_concept": Field(f"{stem}_source_concept_id", FieldType.WHOLE),
        "code": Field(f"{stem}_source_value", FieldType.TEXT),
        "qualifier": Field("", FieldType.WHOLE),
        "qualifier_text": Field("", FieldType.TEXT),
    }


TABLES = {
    "person": {
        "person": PERSON,
        "id": Field("person_id", FieldType.ID),
        "born": Field("birth_datetime", FieldType.DATE),
        **{part: Field(f"{part}_of_birth", FieldType.WHOLE) for part in ("year", "month", "day")},
        **{
            of: Field(f"{of}_concept_id", FieldType.WHOLE) for of in ("gender", "race", "ethnicity")
        },
        "location": Field("location_id", FieldType.ID),
        "provider": Field("provider_id", FieldType.KEY),
    },
    "visit_occurrence": {
        **_coded("visit", "visit_start"),
        "visit": Field("visit_occurrence_id", FieldType.KEY, needed=True),
        "ended": _dated("visit_end", needed=False),
        "provider": PROVIDER,
        "site": Field("care_site_id", FieldType.KEY),
        "discharged_to": Field("discharged_to_concept_id discharge_to_concept_id", FieldType.WHOLE),
    },
    "visit_detail": {
        **_coded("visit_detail", "visit_detail_start"),
        "detail": Field("visit_detail_id", FieldType.KEY, needed=True),
        "visit": VISIT,
    },
    "condition_occurrence": {
        **_coded("condition", "condition_start"),
        "visit": VISIT,
        "detail": Field("visit_detail_id", FieldType.KEY),
        "type": Field("condition_type_concept_id", FieldType.WHOLE),
        "status": Field("condition_status_concept_id", FieldType.WHOLE),
        "status_text": Field("condition_status_source_value", FieldType.TEXT),
    },
    "drug_exposure": {
        **_coded("drug", "drug_exposure_start"),
        "qualifier": Field("route_concept_id", FieldType.WHOLE),
        "qualifier_text": Field("route_source_value", FieldType.TEXT),
        "value": Field("quantity", FieldType.NUMBER),
        "refills": Field("refills", FieldType.NUMBER),
        "supply": Field("days_supply", FieldType.NUMBER),
        "provider": PROVIDER,
    },
    "procedure_occurrence": _coded("procedure", "procedure"),
    "measurement": {
        **_coded("measurement", "measurement"),
        **RESULT,
    },
    "observation": {
        **_coded("observation", "observation"),
        **RESULT,
        "visit": VISIT,
        "qualifier_text": Field("value_as_string value_source_value", FieldType.TEXT),
    },
    "payer_plan_period": {
        **_coded("payer", "payer_plan_period_start", needed=False),
        "qualifier_text": Field("plan_source_value", FieldType.TEXT),
        "ended": _dated("payer_plan_period_end", needed=False),
    },
    "observation_period": {
        "person": PERSON,
        "day": _dated("observation_period_start", needed=False),
        "ended": _dated("observation_period_end", needed=False),
        "type": Field("period_type_concept_id", FieldType.WHOLE),
    },
    "death": {"person": PERSON, "day": _dated("death")},
    "location": {
        "location_id": Field("location_id", FieldType.ID, needed=True),
        **{
            name: Field(name, FieldType.TEXT) for name in ("zip", "county", "location_source_value")
        },
    },
    "provider": {
        "provider": Field("provider_id", FieldType.KEY, needed=True),
        "name": Field("provider_name", FieldType.TEXT),
    },
    "care_site": {
        "site": Field("care_site_id", FieldType.KEY, needed=True),
        "name": Field("care_site_name", FieldType.TEXT),
    },
    "concept": {
        "concept": Field("concept_id", FieldType.WHOLE, needed=True),
        "name": Field("concept_name", FieldType.TEXT),
        "code": Field("concept_code", FieldType.TEXT),
    },
    "concept_ancestor": {
        "ancestor": Field("ancestor_concept_id", FieldType.WHOLE, needed=True),
        "concept": Field("descendant_concept_id", FieldType.WHOLE, needed=True),
    },
}
REQUIRED = ("person", "visit_occurrence", "condition_occurrence")

LAYOUT = ExtractLayout(
    tables=TABLES,
    required=REQUIRED,
    command="omop_cohort",
    side_tables=(AREAS, DETAILS),
    prefixes=("cdm", "omop"),
    unquoted=("concept",),  # As the vocabulary is published. Its names hold stray quotes.
)
