"""From any source's records to a cohort, with the records behind each feature.

A reader (`reading`) puts a source into one schema (`sql/schema.sql`). `building` makes the cohort
of a declared `condition` from it, with the lists of `codes` and the features of `catalog`.
`history` shows one patient's records. Nothing here knows a source's own tables.
"""
