"""One-time links that let their holder choose an account's password."""

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.urls import reverse

from asthma_portal.accounts.lockouts import lift_lockout
from asthma_portal.programs.models import User


def invitation_path(user: User) -> str:
    """The path at which the user may choose a password.

    Good for PASSWORD_RESET_TIMEOUT, or until the user signs in or the password changes.
    """
    parts = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=parts)


def is_unclaimed(user: User) -> bool:
    """Whether nobody has a way into this account yet."""
    return not (user.has_usable_password() or SocialAccount.objects.filter(user=user).exists())


def forget_credentials(user: User) -> None:
    """Leave the account unclaimed and unlocked, with no sessions and no earlier links."""
    user.set_unusable_password()
    user.save(update_fields=["password"])
    Authenticator.objects.filter(user=user).delete()
    SocialAccount.objects.filter(user=user).delete()
    lift_lockout(user)
