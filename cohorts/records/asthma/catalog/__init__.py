"""Every feature of the asthma cohort that is computed from records, each declared once."""

from cohorts.records.asthma.catalog.diagnoses import DIAGNOSES
from cohorts.records.asthma.catalog.measurements import MEASUREMENTS, PROCEDURES
from cohorts.records.asthma.catalog.medications import MEDICATIONS
from cohorts.records.asthma.catalog.visits import VISITS
from cohorts.records.catalog.people import CIRCUMSTANCES

CATALOG = (*CIRCUMSTANCES, *VISITS, *DIAGNOSES, *MEDICATIONS, *MEASUREMENTS, *PROCEDURES)
