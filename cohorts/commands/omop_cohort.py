"""Build the asthma cohort from OMOP CDM 5.3 or 5.4, or four plain files, as a table for `analyze`.

The plain files are patients, visits, diagnoses and medications.
"""

from functools import partial

from cohorts.commands import building
from cohorts.source_kinds import OMOP

add_arguments = partial(building.add_arguments, OMOP)
run = partial(building.run, OMOP)
