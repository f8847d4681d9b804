"""allauth counts wrong passwords and wrong codes apart, and either count locks an account."""

from allauth.core import context, ratelimit

from asthma_portal import audit
from asthma_portal.accounts.events import AccountEvent
from asthma_portal.programs.models import User

ACTION = "login_failed"


def _counters(user: User) -> dict[AccountEvent, str]:
    """allauth's own keys for the two counts."""
    return {
        AccountEvent.WRONG_PASSWORD: f"login:{user.username.lower()}",
        AccountEvent.WRONG_CODE: f"mfa-auth-user-{user.pk}",
    }


def record_failure(event: AccountEvent, user: User) -> None:
    """Log a wrong password or code, and the lockout if that was the last try."""
    audit.record(event, by=user, program=None)
    key = _counters(user)[event]
    if not ratelimit.consume(context.request, action=ACTION, key=key, dry_run=True):
        audit.record(AccountEvent.LOCKED_OUT, by=user, program=None)


def lift_lockout(user: User) -> None:
    for key in _counters(user).values():
        ratelimit.clear(context.request, action=ACTION, key=key)
