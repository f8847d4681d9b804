"""Asthma itself, and the conditions that come with it."""

from cohorts.features import Wording
from cohorts.records.catalog.definitions import YEARS_SINCE_FIRST, Definition, distinct
from cohorts.records.catalog.forms import count, days_since, never_protective, on_record

DAYS = distinct("days_ago")

DIAGNOSES = (
    Definition(
        "asthma_duration",
        Wording("time since the first asthma diagnosis", "years", "asthma on record for {value}"),
        YEARS_SINCE_FIRST,
        "finding asthma",
        ever=True,
    ),
    *never_protective(
        count("asthma_diagnosis_days", "days with an asthma diagnosis", "finding asthma", DAYS),
        days_since("days_since_asthma_diagnosis", "asthma diagnosis", "finding asthma"),
        count("asthma_exacerbations", "asthma exacerbations", "finding exacerbation", DAYS),
        days_since("days_since_exacerbation", "asthma exacerbation", "finding exacerbation"),
        on_record("status_asthmaticus", "status asthmaticus"),
        on_record("severe_persistent_asthma", "severe persistent asthma", ever=False),
        on_record("moderate_persistent_asthma", "moderate persistent asthma", ever=False),
        count("respiratory_infections", "respiratory infections", "finding airway_infection", DAYS),
        count("distinct_diagnoses", "different diagnoses", "finding diagnosis", distinct("item")),
        on_record("pneumonia", "pneumonia", ever=False),
        on_record("influenza", "influenza", ever=False),
        on_record("sinusitis", "sinusitis", ever=False),
    ),
    on_record("pregnancy", "pregnancy", ever=False),
    *never_protective(
        on_record("respiratory_failure", "respiratory failure"),
    ),
    on_record("allergic_rhinitis", "allergic rhinitis"),
    on_record("eczema", "eczema"),
    on_record("anaphylaxis", "anaphylaxis"),
    on_record("nasal_polyps", "nasal polyps"),
    on_record("sleep_apnea", "sleep apnea"),
    on_record("obesity", "obesity"),
    on_record("gastroesophageal_reflux", "gastroesophageal reflux"),
    on_record("anxiety_or_depression", "anxiety or depression"),
    on_record("substance_use", "a substance use disorder"),
    on_record("copd", "COPD"),
    on_record("cystic_fibrosis", "cystic fibrosis"),
    on_record("bronchopulmonary_dysplasia", "bronchopulmonary dysplasia"),
    on_record("premature_birth", "premature birth"),
    on_record("diabetes", "diabetes"),
    on_record("hypertension", "hypertension"),
    on_record("heart_failure", "heart failure"),
)
