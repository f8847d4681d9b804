"""Turning interfaces on and off, and making and revoking tokens."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from exchange.audit_events import ExchangeEvent
from exchange.models import Interface, Switch, Token
from exchange.models.callers import USUAL_DAYS


@transaction.atomic
def set_interface(*, program: Program, interface: Interface, on: bool, by: User) -> None:
    require_role(by, Role.ADMIN, program.locked())
    if interface.is_on(program) == on:
        return
    if on:
        Switch.objects.create(program=program, interface=interface)
    else:
        Switch.objects.filter(program=program, interface=interface).delete()
    event = ExchangeEvent.TURNED_ON if on else ExchangeEvent.TURNED_OFF
    audit.record(event, by=by, program=program, interface=interface.label)


@transaction.atomic
def make_token(
    *, program: Program, name: str, by: User, days: int = USUAL_DAYS
) -> tuple[Token, str]:
    """Make a token, and turn on the interfaces that take one. Its secret is stored nowhere."""
    for interface in (Interface.API, Interface.FHIR):
        set_interface(program=program, interface=interface, on=True, by=by)
    secret = f"portal_{secrets.token_hex(32)}"
    token = Token.objects.create(
        program=program,
        name=name,
        digest=Token.digest_of(secret),
        made_by=by,
        expires_at=timezone.now() + timedelta(days),
    )
    audit.record(ExchangeEvent.TOKEN_MADE, by=by, program=program, subject=token, name=name)
    return token, secret


@transaction.atomic
def revoke_token(*, token: Token, by: User) -> None:
    program = token.program
    require_role(by, Role.ADMIN, program)
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        event = ExchangeEvent.TOKEN_REVOKED
        audit.record(event, by=by, program=program, subject=token, name=token.name)
