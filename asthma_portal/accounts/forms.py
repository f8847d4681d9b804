"""allauth's forms for a second factor's code, which also log a wrong one."""

from allauth.mfa.base import forms as mfa
from django.core.exceptions import ValidationError

from asthma_portal.accounts.events import AccountEvent
from asthma_portal.accounts.lockouts import record_failure


class LogsWrongCodes(mfa.BaseAuthenticateForm):
    def clean_code(self) -> str:
        try:
            return str(super().clean_code())
        except ValidationError as error:
            if error.code == "incorrect_code":
                record_failure(AccountEvent.WRONG_CODE, self.user)
            raise


class AuthenticateForm(LogsWrongCodes, mfa.AuthenticateForm):
    pass


class ReauthenticateForm(LogsWrongCodes, mfa.ReauthenticateForm):
    pass
