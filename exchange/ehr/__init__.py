"""What FHIR and CDS Hooks share: finding the EHR's patient, and wording their risk."""
