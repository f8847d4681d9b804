"""The audit log's events about accounts."""

from django.db import models


class AccountEvent(models.TextChoices):
    SIGNED_IN = "accounts.signed_in", "Signed in"
    SIGNED_OUT = "accounts.signed_out", "Signed out"
    WRONG_PASSWORD = "accounts.wrong_password", "Gave a wrong password"
    WRONG_CODE = "accounts.wrong_code", "Gave a wrong code for two-factor authentication"
    LOCKED_OUT = "accounts.locked_out", "Was locked out after too many wrong tries"
    PASSWORD_CHANGED = "accounts.password_changed", "Changed their password"
    PASSWORD_RESET = "accounts.password_reset", "Chose a password from a one-time link"
    TOTP_ACTIVATED = "accounts.totp_activated", "Turned on two-factor authentication"
    TOTP_DEACTIVATED = "accounts.totp_deactivated", "Turned off two-factor authentication"
    RECOVERY_CODES_GENERATED = "accounts.recovery_codes_generated", "Made new recovery codes"
    ACCOUNT_CONNECTED = "accounts.account_connected", "Claimed their account by single sign-on"
