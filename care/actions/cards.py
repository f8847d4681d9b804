"""Writing the site's own words on a model card."""

from typing import Any

from django.db import transaction

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Role, User
from care.audit_events import CareEvent
from care.models import CardText
from curation.models import Release


@transaction.atomic
def write_card_text(*, release: Release, text: dict[str, str], by: User) -> None:
    """Give a release this text. The cards of earlier releases stay as they were."""
    program = release.program.locked(pause_work=False)
    require_role(by, (Role.ADMIN, Role.CLINICIAN), program)
    before = CardText.objects.in_force(release) or CardText()
    changed: dict[str, Any] = {
        name: words for name, words in text.items() if words != getattr(before, name)
    }
    if changed:
        CardText.objects.update_or_create(release=release, defaults={**text, "by": by})
        audit.record(CareEvent.CARD_WRITTEN, by=by, program=program, subject=release, **changed)
