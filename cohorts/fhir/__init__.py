"""The reader of FHIR R4 exports: Bulk Data NDJSON, and Bundles.

`files` streams their JSON, `resources` checks its shape, and `flattening` makes one of `rows` from
each resource. `sql/` then follows the references, and shows the rows as the schema of records.
"""
