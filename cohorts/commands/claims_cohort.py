"""Build the asthma cohort from claims in the Tuva input layout, as a table for `analyze`.

The files are named eligibility, medical_claim and pharmacy_claim.
"""

from functools import partial

from cohorts.commands import building
from cohorts.source_kinds import CLAIMS

add_arguments = partial(building.add_arguments, CLAIMS)
run = partial(building.run, CLAIMS)
