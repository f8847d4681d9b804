"""From the schema's rows to a cohort. `cohort` runs the other modules and `sql/` in order."""
