"""The reader of FHIR R4 exports: Bulk Data NDJSON, and Bundles."""
