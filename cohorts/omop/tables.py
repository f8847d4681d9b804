"""The columns that are read from each table, under the short names that the SQL uses.

CDM 5.3 and 5.4 agree on all of them.
"""

from dataclasses import dataclass
from enum import Enum, auto


class Type(Enum):
    ID = auto()
    KEY = auto()  # An ID that is only joined on, and so is kept as a hash.
    TEXT = auto()
    WHOLE = auto()
    NUMBER = auto()
    DATE = auto()


@dataclass(frozen=True)
class Field:
    """`columns` names the column, then any that fill its blanks. One must exist if `needed`."""

    columns: str
    type: Type
    needed: bool = False


PERSON = Field("person_id", Type.KEY, needed=True)
PROVIDER = Field("provider_id", Type.KEY)
VISIT = Field("visit_occurrence_id", Type.KEY)
RESULT = {
    "qualifier": Field("value_as_concept_id", Type.WHOLE),
    "value": Field("value_as_number", Type.NUMBER),
    "unit": Field("unit_concept_id", Type.WHOLE),
    "unit_text": Field("unit_source_value", Type.TEXT),
}


def _dated(stem: str, *, needed: bool = True) -> Field:
    return Field(f"{stem}_date {stem}_datetime", Type.DATE, needed)


def _coded(stem: str, day: str, *, needed: bool = True) -> dict[str, Field]:
    return {
        "person": PERSON,
        "day": _dated(day),
        "concept": Field(f"{stem}_concept_id", Type.WHOLE, needed),
        "source_concept": Field(f"{stem}_source_concept_id", Type.WHOLE),
        "code": Field(f"{stem}_source_value", Type.TEXT),
        "qualifier": Field("", Type.WHOLE),
        "qualifier_text": Field("", Type.TEXT),
    }


TABLES = {
    "person": {
        "person": PERSON,
        "id": Field("person_id", Type.ID),
        "born": Field("birth_datetime", Type.DATE),
        **{part: Field(f"{part}_of_birth", Type.WHOLE) for part in ("year", "month", "day")},
        **{of: Field(f"{of}_concept_id", Type.WHOLE) for of in ("gender", "race", "ethnicity")},
        "location": Field("location_id", Type.ID),
    },
    "visit_occurrence": {
        **_coded("visit", "visit_start"),
        "visit": Field("visit_occurrence_id", Type.KEY, needed=True),
        "ended": _dated("visit_end", needed=False),
        "provider": PROVIDER,
        "site": Field("care_site_id", Type.KEY),
        "discharged_to": Field("discharged_to_concept_id discharge_to_concept_id", Type.WHOLE),
    },
    "visit_detail": {
        **_coded("visit_detail", "visit_detail_start"),
        "detail": Field("visit_detail_id", Type.KEY, needed=True),
        "visit": VISIT,
    },
    "condition_occurrence": {
        **_coded("condition", "condition_start"),
        "visit": VISIT,
        "detail": Field("visit_detail_id", Type.KEY),
        "type": Field("condition_type_concept_id", Type.WHOLE),
        "status": Field("condition_status_concept_id", Type.WHOLE),
        "status_text": Field("condition_status_source_value", Type.TEXT),
    },
    "drug_exposure": {
        **_coded("drug", "drug_exposure_start"),
        "qualifier": Field("route_concept_id", Type.WHOLE),
        "qualifier_text": Field("route_source_value", Type.TEXT),
        "value": Field("quantity", Type.NUMBER),
        "refills": Field("refills", Type.NUMBER),
        "supply": Field("days_supply", Type.NUMBER),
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
        "qualifier_text": Field("value_as_string value_source_value", Type.TEXT),
    },
    "payer_plan_period": {
        **_coded("payer", "payer_plan_period_start", needed=False),
        "qualifier_text": Field("plan_source_value", Type.TEXT),
        "ended": _dated("payer_plan_period_end", needed=False),
    },
    "death": {"person": PERSON, "day": _dated("death")},
    "location": {
        "location_id": Field("location_id", Type.ID, needed=True),
        **{name: Field(name, Type.TEXT) for name in ("zip", "county", "location_source_value")},
    },
    "provider": {
        "provider": Field("provider_id", Type.KEY, needed=True),
        "name": Field("provider_name", Type.TEXT),
    },
    "care_site": {
        "site": Field("care_site_id", Type.KEY, needed=True),
        "name": Field("care_site_name", Type.TEXT),
    },
    "concept": {
        "concept": Field("concept_id", Type.WHOLE, needed=True),
        "name": Field("concept_name", Type.TEXT),
        "code": Field("concept_code", Type.TEXT),
    },
    "concept_ancestor": {
        "ancestor": Field("ancestor_concept_id", Type.WHOLE, needed=True),
        "concept": Field("descendant_concept_id", Type.WHOLE, needed=True),
    },
}
REQUIRED = ("person", "visit_occurrence", "condition_occurrence")

# Not part of the CDM. People make these two by hand, so they are read as any other table is.
AREAS = "area_measures"
DETAILS = "patient_details"
