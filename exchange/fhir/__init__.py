"""The live worklist as FHIR R4 RiskAssessments."""
