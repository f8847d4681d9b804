from asthma_portal.programs.models import Role

ROLES = {
    "exchange:integrations": {Role.ADMIN},
    "exchange:switch": {Role.ADMIN},
    "exchange:tokens": {Role.ADMIN},
    "exchange:revoke": {Role.ADMIN},
    "exchange:ehr": {Role.ADMIN},
    "exchange:remove_ehr": {Role.ADMIN},
    "exchange:sample_card": set(Role),
    "exchange:card": {Role.CARE_MANAGER, Role.CLINICIAN},
}

# Machines' routes. These answer 401 without a bearer token, whoever is signed in.
BEARER = {
    *(f"machines:api:{name}" for name in ("worklist", "find_patient", "patient", "refer")),
    *(f"machines:api:{name}" for name in ("enrollments", "tasks", "events", "changes")),
    *("machines:fhir_search", "machines:fhir_post_search", "machines:fhir_read"),
    *("machines:cds_discovery", "machines:cds_patient_view", "machines:cds_feedback"),
}
# These describe an interface, and hold nothing about any program.
DESCRIPTIONS = {
    *("machines:reference", "machines:docs", "machines:spec", "machines:api:api-root"),
    "machines:fhir_metadata",
}
