"""Every feature that is computed from an extract, each declared once."""

from cohorts.records.asthma.catalog.diagnoses import CONDITIONS
from cohorts.records.asthma.catalog.measurements import MEASUREMENTS, PROCEDURES
from cohorts.records.asthma.catalog.medications import MEDICATIONS
from cohorts.records.asthma.catalog.visits import VISITS
from cohorts.records.catalog.people import CIRCUMSTANCES, DEMOGRAPHICS

DEFINITIONS = {
    definition.name: definition
    for group in (CIRCUMSTANCES, VISITS, CONDITIONS, MEDICATIONS, MEASUREMENTS, PROCEDURES)
    for definition in group
}
FEATURES = (*DEMOGRAPHICS, *(definition.feature for definition in DEFINITIONS.values()))
