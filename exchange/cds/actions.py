"""Setting up an EHR, and taking its feedback on cards."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.text import Truncator

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.models import EhrSettings
from curation.actions import pass_on_feedback
from curation.models import Feedback
from exchange.actions import set_interface
from exchange.audit_events import ExchangeEvent
from exchange.cds.cards import VERDICTS
from exchange.cds.keys import Jwk
from exchange.cds.messages import CardAnswer
from exchange.models import Ehr, Interface, ShownCard, UsedJwt

CARDS_KEPT = timedelta(days=30)
LONGEST_COMMENT = 1000


@transaction.atomic
def save_ehr_settings(*, settings: EhrSettings, by: User) -> None:
    require_role(by, Role.ADMIN, settings.program)
    settings.save()
    told: dict[str, Any] = {"mrn_system": settings.mrn_system, "chart_link": settings.chart_link}
    audit.record(ExchangeEvent.EHR_SETTINGS_SAVED, by=by, program=settings.program, **told)


@transaction.atomic
def register_ehr(*, program: Program, name: str, issuer: str, keys: list[Jwk], by: User) -> Ehr:
    """Trust an issuer's keys in place of any that it had. The first EHR turns CDS Hooks on."""
    require_role(by, Role.ADMIN, program.locked())
    if not Ehr.objects.filter(program=program).exists():
        set_interface(program=program, interface=Interface.CDS, on=True, by=by)
    ehr, _ = Ehr.objects.update_or_create(
        program=program, issuer=issuer, defaults={"name": name, "keys": keys}
    )
    told: dict[str, Any] = {"name": name, "issuer": issuer, "keys": [key["kid"] for key in keys]}
    audit.record(ExchangeEvent.EHR_REGISTERED, by=by, program=program, subject=ehr, **told)
    return ehr


@transaction.atomic
def remove_ehr(*, ehr: Ehr, by: User) -> None:
    require_role(by, Role.ADMIN, ehr.program)
    audit.record(ExchangeEvent.EHR_REMOVED, by=by, program=ehr.program, subject=ehr, name=ehr.name)
    ehr.delete()


@transaction.atomic
def answer_card(*, ehr: Ehr, answer: CardAnswer) -> bool:
    """Take an answer once, and pass an override to the clinicians. False for an unknown card."""
    card = ehr.cards.select_for_update().filter(pk=answer.card).first()
    if card is None:
        return False
    code = answer.override_reason.reason.code
    verdict = code if code in VERDICTS else Feedback.Verdict.DISMISSED.value
    taken = verdict if answer.outcome == "overridden" else answer.outcome
    if taken in card.answers:
        return True
    card.answers.append(taken)
    card.save(update_fields=["answers"])
    by = ehr.client(card.user)
    if answer.outcome == "accepted":
        audit.record(ExchangeEvent.CARD_ACCEPTED, by=by, program=ehr.program)
        return True
    comment = answer.override_reason.user_comment.replace("\0", "").strip()
    pass_on_feedback(
        release=card.release,
        stored_items=card.stored_items,
        verdict=verdict,
        comment=Truncator(comment).chars(LONGEST_COMMENT),
        by=by,
    )
    return True


def forget_old_calls() -> None:
    UsedJwt.objects.filter(expires_at__lt=timezone.now()).delete()
    ShownCard.objects.filter(shown_at__lt=timezone.now() - CARDS_KEPT).delete()
