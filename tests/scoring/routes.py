from asthma_portal.programs.models import Role

ROLES = {
    "scoring:analyses": {Role.ADMIN, Role.CLINICIAN},
    "scoring:analysis": {Role.ADMIN, Role.CLINICIAN},
    "scoring:card": {Role.ADMIN, Role.CLINICIAN},
    "scoring:download": {Role.ADMIN, Role.CLINICIAN},
    "scoring:start": {Role.ADMIN},
    "scoring:remine": {Role.ADMIN},
    "scoring:delete": {Role.ADMIN},
    "scoring:second_model": {Role.ADMIN},
    "scoring:keep": {Role.ADMIN},
    "scoring:protected": {Role.ADMIN},
    "scoring:order": {Role.ADMIN},
    "scoring:sites": {Role.ADMIN},
    "scoring:source": {Role.ADMIN},
    "scoring:delete_source": {Role.ADMIN},
    "scoring:own_bundle": {Role.ADMIN},
    "scoring:download_bundle": {Role.ADMIN},
    "scoring:delete_own_bundle": {Role.ADMIN},
}
