"""The reader of a health plan's claims, in the Tuva input layout.

`tables` lists the columns that are read, and `sql/` shows them as the schema of `cohorts.records`.
"""
