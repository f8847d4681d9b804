from asthma_portal.programs.models import Role

ROLES = {
    "scoring:analyses": {Role.ADMIN, Role.CLINICIAN},
    "scoring:analysis": {Role.ADMIN, Role.CLINICIAN},
    "scoring:download": {Role.ADMIN, Role.CLINICIAN},
    "scoring:start": {Role.ADMIN},
    "scoring:remine": {Role.ADMIN},
    "scoring:delete": {Role.ADMIN},
}
