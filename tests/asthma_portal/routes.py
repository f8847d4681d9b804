from asthma_portal.programs.models import Role

ROLES = {
    "programs:home": set(Role),
    "programs:settings": {Role.ADMIN},
    "programs:members": {Role.ADMIN},
    "programs:member": {Role.ADMIN},
    "programs:reset_sign_in": {Role.ADMIN},
    "audit:log": {Role.ADMIN},
    "jobs:list": {Role.ADMIN},
    "jobs:detail": set(Role),
    "jobs:cancel": set(Role),
    "jobs:retry": set(Role),
}

SUPERUSER = {"new_program"}

SIGNED_IN = {
    "home",
    "session",
    "signed_in",
    "account_set_password",
    "account_change_password",
    "account_reauthenticate",
    "mfa_index",
    "mfa_reauthenticate",
    "mfa_activate_totp",
    "mfa_deactivate_totp",
    "mfa_view_recovery_codes",
    "mfa_generate_recovery_codes",
    "mfa_download_recovery_codes",
}

PUBLIC = {
    "account_login",
    "account_logout",
    "account_inactive",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
    "mfa_authenticate",
    "openid_connect_login",
    "openid_connect_callback",
    "socialaccount_login_cancelled",
}
