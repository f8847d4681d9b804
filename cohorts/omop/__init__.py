"""From an OMOP CDM extract to a cohort, with the records behind each feature.

`extract` finds the files, `reader` types them in DuckDB, and `meanings` tags each code by the
lists in `codes`. `sql/` picks the patient-years and the records known at each index date, over
which `catalog` declares the features. `feeds` finds where data is absent, and `doubts` the records
that may be uncounted outcomes. `building` runs these in order.
"""
