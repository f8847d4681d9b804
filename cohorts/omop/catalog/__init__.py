"""Every feature that is computed from an extract, each declared once."""

from cohorts.omop.catalog.conditions import CONDITIONS
from cohorts.omop.catalog.measurements import MEASUREMENTS, PROCEDURES
from cohorts.omop.catalog.medications import MEDICATIONS
from cohorts.omop.catalog.people import CIRCUMSTANCES, DEMOGRAPHICS
from cohorts.omop.catalog.visits import VISITS

DEFINITIONS = {
    definition.name: definition
    for group in (CIRCUMSTANCES, VISITS, CONDITIONS, MEDICATIONS, MEASUREMENTS, PROCEDURES)
    for definition in group
}
FEATURES = (*DEMOGRAPHICS, *(definition.feature for definition in DEFINITIONS.values()))
