"""The portal as other systems see it: tokens, the JSON API, FHIR and CDS Hooks."""
