"""Where django-allauth asks what this product wants."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import render

from asthma_portal import audit
from asthma_portal.accounts.events import AccountEvent
from asthma_portal.accounts.invitations import is_unclaimed
from asthma_portal.accounts.lockouts import record_failure
from asthma_portal.programs.models import User


class AccountAdapter(DefaultAccountAdapter):
    error_messages = DefaultAccountAdapter.error_messages | {
        "username_password_mismatch": "That username and password do not match.",
        "too_many_login_attempts": "Too many failed attempts. Try again in 15 minutes.",
    }

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit.record(AccountEvent.SIGNED_IN, by=user, program=None)

    def logout(self, request: HttpRequest) -> None:
        if isinstance(request.user, User):
            audit.record(AccountEvent.SIGNED_OUT, by=request.user, program=None)
        super().logout(request)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        """Log a wrong password for a known user.

        An unknown username is not recorded: it is often a password in the wrong box.
        """
        if user := User.objects.named(credentials.get("username", "")):
            record_failure(AccountEvent.WRONG_PASSWORD, user)

    def send_notification_mail(self, template: str, user: User, *args: Any, **kwargs: Any) -> None:
        """Write to the audit log what allauth would send by email."""
        name = template.rpartition("/")[2].upper()
        if name in AccountEvent.names:
            audit.record(AccountEvent[name], by=user, program=None)


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Link a new identity to the unclaimed account of its name, or refuse it.

        From then on the provider's subject identifies it, so a reused name opens nothing. The first
        admin's account is never claimed: a provider may well have some other "admin".
        """
        if sociallogin.is_existing:
            return
        claims = sociallogin.account.extra_data
        claims = claims.get("id_token", {}) | claims.get("userinfo", {})
        user = User.objects.named(str(claims.get(settings.OIDC_USERNAME_CLAIM, "")))
        claimable = user and is_unclaimed(user) and not user.is_superuser
        if not claimable or request.user.is_authenticated:
            raise ImmediateHttpResponse(render(request, "account/no_account.html", status=403))
        sociallogin.connect(request, user)
