from asthma_portal.programs.models import Role

ROLES = {
    "exchange:integrations": {Role.ADMIN},
    "exchange:switch": {Role.ADMIN},
    "exchange:tokens": {Role.ADMIN},
    "exchange:revoke": {Role.ADMIN},
}

# Machines' routes. These answer 401 without a bearer token, whoever is signed in.
BEARER = set()
# These describe an interface, and hold nothing about any program.
DESCRIPTIONS = set()
