"""Vital signs, laboratory results, lung function and procedures, all within the past year."""

from cohorts.records.catalog.forms import count, never_protective, on_record, reading

MEASUREMENTS = (
    reading("bmi", "latest BMI", "kg/m²", "bmi", "last"),
    reading("lowest_oxygen_saturation", "lowest oxygen saturation", "%", "oxygen", "min"),
    reading("highest_respiratory_rate", "highest respiratory rate", "a minute", "breaths", "max"),
    reading("highest_heart_rate", "highest heart rate", "a minute", "pulse", "max"),
    reading("systolic_pressure", "latest systolic pressure", "mm Hg", "systolic", "last"),
    reading("highest_eosinophils", "highest eosinophil count", "cells/µL", "eosinophils", "max"),
    reading("highest_ige", "highest total IgE", "IU/mL", "ige", "max"),
    reading("lowest_fev1_percent", "lowest FEV1 as a share of predicted", "%", "fev1", "min"),
    reading("lowest_fev1_fvc", "lowest FEV1/FVC ratio", "%", "fev1_fvc", "min"),
    reading("asthma_control_test", "latest Asthma Control Test score", "", "control_test", "last"),
)

PROCEDURES = (
    on_record("spirometry", "spirometry", "procedure spirometry", ever=False),
    *never_protective(
        count("nebulizer_treatments", "nebulizer treatments", "procedure nebulizer"),
        count("chest_x_rays", "chest X-rays", "procedure chest_x_ray"),
        on_record("mechanical_ventilation", "intubation or ventilation", "procedure ventilation"),
    ),
)
