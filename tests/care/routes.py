from asthma_portal.programs.models import Role

READERS = {Role.CARE_MANAGER, Role.CLINICIAN}
ROLES = {
    "care:worklist": READERS,
    "care:export": READERS,
    "care:patient": READERS,
    "care:other_rules": READERS,
    "care:records": READERS,
    "care:decision": READERS,
    "care:feedback": READERS,
    "care:act": {Role.CARE_MANAGER},
    "care:act_on_several": {Role.CARE_MANAGER},
    "care:contacts": {Role.CARE_MANAGER},
    "care:cover": {Role.CARE_MANAGER},
    "care:end_cover": {Role.CARE_MANAGER},
    "care:advise": {Role.CLINICIAN},
    "care:questions": {Role.CLINICIAN},
    "care:refer": {Role.CLINICIAN},
    "hand_over": {Role.ADMIN, Role.CARE_MANAGER},
    "worklist_settings": {Role.ADMIN},
    "delete_cohort": {Role.ADMIN},
    "care:refresh": {Role.ADMIN},
    "care:accept": {Role.ADMIN},
    "care:undo": {Role.ADMIN},
    "care:results": set(Role),
}
