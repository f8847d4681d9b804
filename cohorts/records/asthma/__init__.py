"""Asthma, declared: the first paper's cohort, outcome and features."""

from pathlib import Path

from cohorts.records.asthma import codes, drugs
from cohorts.records.asthma.catalog import CATALOG
from cohorts.records.condition import Condition, Course, DrugLists, SnapshotParts

ASTHMA = Condition(
    name="asthma",
    codes_in_words="ICD-9 493.0, 493.1, 493.8 or 493.9, ICD-10 J45, or their concepts",
    outcome="hospital_visit_next_year",
    diagnoses=codes.DIAGNOSES,
    drugs=DrugLists(drugs.INGREDIENTS, drugs.drug_tags, drugs.product_name, drugs.CHOICES),
    procedures=codes.PROCEDURES,
    readings=codes.READINGS,
    courses=(Course("steroid_course", "Steroid course", "drug systemic_steroid", gap_days=7),),
    catalog=CATALOG,
    lanes={
        "Hospital stays": "inpatient_stays",
        "ED visits": "ed_visits",
        "Outpatient visits": "outpatient_visits",
        "Systemic steroids": "systemic_steroid_orders",
        "Rescue inhalers": "saba_orders",
        "Controllers": "controller_orders",
    },
    snapshot=SnapshotParts(
        medicines="asthma_medication_orders",
        roles={
            "laba_alone": "LABA with no steroid in it",
            "controller": "controller",
            "saba": "rescue",
            "sama": "rescue",
            "systemic_steroid": "systemic steroid",
        },
        latest={
            "Last ED visit": "ed_visits",
            "Last admission": "inpatient_stays",
            "Asthma Control Test": "asthma_control_test",
            "FEV1, % of predicted": "lowest_fev1_percent",
            "FEV1/FVC": "lowest_fev1_fvc",
        },
    ),
    starters=Path(__file__).with_name("starters.toml"),
)
