"""Build the asthma cohort from a FHIR R4 export, as a table for `analyze`.

The export is Bulk Data NDJSON, which may be gzipped, or Bundles.
"""

from functools import partial

from cohorts.commands import building
from cohorts.source_kinds import FHIR

add_arguments = partial(building.add_arguments, FHIR)
run = partial(building.run, FHIR)
