"""The reader of OMOP CDM extracts.

`tables` lists the columns that are read, and `sql/` shows them as the schema of `cohorts.records`.
"""
