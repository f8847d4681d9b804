"""The columns that are read from each table, under the short names that sql/ uses.

A table's first field is one that every version of the layout names alike, and so finds the header.
Codes of digits are read as IDs, which takes 450.0 for 450.
"""

from cohorts.extracts.layout import ExtractLayout, Field, FieldType
from cohorts.extracts.side_tables import AREAS, DETAILS

PERSON = "person_id patient_id"
POSITIONS = 25
CLAIM = {
    "claim": Field("claim_id", FieldType.KEY, needed=True),
    "person": Field(PERSON, FieldType.KEY, needed=True),
    "paid": Field("paid_amount", FieldType.NUMBER),
    "allowed": Field("allowed_amount", FieldType.NUMBER),
}


def _numbered(stem: str, first: int = 1) -> Field:
    columns = (f"{stem}_{at}" for at in range(first, POSITIONS + 1))
    return Field(" ".join(columns), FieldType.JOINED)


def _texts(*columns: str) -> dict[str, Field]:
    return {column: Field(column, FieldType.TEXT) for column in columns}


TABLES = {
    "eligibility": {
        "day": Field("enrollment_start_date", FieldType.DATE, needed=True),
        "ended": Field("enrollment_end_date", FieldType.DATE, needed=True),
        "person": Field(PERSON, FieldType.KEY, needed=True),
        "id": Field(PERSON, FieldType.ID),
        "born": Field("birth_date", FieldType.DATE),
        "died": Field("death_date", FieldType.DATE),
        "sex": Field("gender sex", FieldType.TEXT),
        **_texts("death_flag", "race", "ethnicity", "payer", "payer_type", "plan"),
        **_texts("first_name", "last_name", "phone", "email"),
        **_texts("address", "city", "state", "zip_code"),
    },
    "medical_claim": {
        **CLAIM,
        "charged": Field("charge_amount", FieldType.NUMBER),
        "paid_on": Field("paid_date", FieldType.DATE),
        "form": Field("claim_type", FieldType.TEXT),
        "claim_start": Field("claim_start_date", FieldType.DATE, needed=True),
        "claim_end": Field("claim_end_date", FieldType.DATE),
        "line_start": Field("claim_line_start_date", FieldType.DATE),
        "line_end": Field("claim_line_end_date", FieldType.DATE),
        "admitted": Field("admission_date", FieldType.DATE),
        "discharged": Field("discharge_date", FieldType.DATE),
        "disposition": Field("discharge_disposition_code", FieldType.ID),
        "place": Field("place_of_service_code", FieldType.ID, needed=True),
        "bill": Field("bill_type_code", FieldType.ID, needed=True),
        "revenue": Field("revenue_center_code", FieldType.ID, needed=True),
        "drg": Field("drg_code ms_drg_code apr_drg_code", FieldType.ID),
        "hcpcs": Field("hcpcs_code", FieldType.ID),
        "provider": Field("rendering_npi", FieldType.KEY),
        "site": Field("facility_npi billing_npi", FieldType.KEY),
        "version": Field("diagnosis_code_type", FieldType.TEXT),
        "first_diagnosis": Field("diagnosis_code_1", FieldType.TEXT, needed=True),
        "other_diagnoses": _numbered("diagnosis_code", first=2),
        "procedures": _numbered("procedure_code"),
        "procedure_days": _numbered("procedure_date"),
    },
    "pharmacy_claim": {
        **CLAIM,
        "line": Field("claim_line_number", FieldType.KEY),
        "day": Field("dispensing_date", FieldType.DATE, needed=True),
        "ndc": Field("ndc_code", FieldType.ID, needed=True),
        "name": Field("ndc_description drug_name", FieldType.TEXT),
        "quantity": Field("quantity", FieldType.NUMBER),
        "supply": Field("days_supply", FieldType.NUMBER),
        "provider": Field("prescribing_provider_npi", FieldType.KEY),
        **{
            share: Field(f"{share}_amount", FieldType.NUMBER)
            for share in ("copayment", "coinsurance", "deductible")
        },
    },
}

LAYOUT = ExtractLayout(
    tables=TABLES,
    required=("eligibility", "medical_claim"),
    command="claims_cohort",
    keeps_order=True,
    side_tables=(AREAS, DETAILS),
    prefixes=("input_layer", "tuva"),
)
