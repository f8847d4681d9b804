"""Arranging and ending cover for a care manager who is away."""

from datetime import date

from django.db import transaction

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.actions.recording import Refused, check_owner
from care.audit_events import CareEvent
from care.models import Cover


@transaction.atomic
def arrange_cover(
    *, program: Program, away: User, covered_by: User, first_day: date, last_day: date, by: User
) -> Cover:
    """Show one care manager's work to another, and let them do it, from one day to another."""
    require_role(by, Role.CARE_MANAGER, program.locked())
    for manager in (away, covered_by):
        check_owner(manager, program)
    if away == covered_by:
        raise Refused("Choose two different care managers.")
    if last_day < first_day:
        raise Refused("The last day is before the first.")
    cover, is_new = Cover.objects.get_or_create(
        program=program, away=away, covered_by=covered_by, first_day=first_day, last_day=last_day
    )
    if is_new:
        _audit(CareEvent.COVER_ARRANGED, cover, by)
    return cover


@transaction.atomic
def end_cover(*, program: Program, cover_id: int, by: User) -> None:
    """End or call off a cover."""
    require_role(by, Role.CARE_MANAGER, program.locked())
    if cover := Cover.objects.filter(program=program, pk=cover_id).first():
        _audit(CareEvent.COVER_ENDED, cover, by)
        cover.delete()


def _audit(event: CareEvent, cover: Cover, by: User) -> None:
    audit.record(
        event,
        by=by,
        program=cover.program,
        subject=cover,
        away=cover.away.username,
        covered_by=cover.covered_by.username,
        days=f"{cover.first_day} to {cover.last_day}",
    )
