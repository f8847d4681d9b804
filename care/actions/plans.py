"""A patient's care plan: the interventions that were chosen, and which are done."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from asthma_portal.programs.models import User
from care.actions.recording import Refused, lock_enrollment, record, require_alive
from care.models import Activity, Enrollment, Entry, PlanItem


@transaction.atomic
def add_to_plan(
    *, entry: Entry, interventions: Sequence[str], by: User, decision: Activity | None = None
) -> None:
    """Add interventions to the plan. Correcting the `decision` that added them removes them."""
    if not interventions:
        raise Refused("Choose an intervention, or write one.")
    enrollment = lock_enrollment(entry, by)
    require_alive(enrollment)
    planned = {item.intervention.casefold() for item in enrollment.plan.all()}
    new = {name.casefold(): name for name in interventions if name.casefold() not in planned}
    if new:
        for name in new.values():
            enrollment.plan.create(intervention=name, decision=decision)
        record(enrollment, Activity.Kind.PLAN, by, reason="Added", note="; ".join(new.values()))


@transaction.atomic
def mark_done(*, entry: Entry, item_id: int, done: bool, by: User) -> None:
    """Tick or untick an intervention of the plan."""
    enrollment = lock_enrollment(entry, by)
    item = _item(enrollment, item_id)
    if done != (item.done_at is not None):
        item.done_at = timezone.now() if done else None
        item.save()
        reason = "Done" if done else "Not done"
        record(enrollment, Activity.Kind.PLAN, by, reason=reason, note=item.intervention)


@transaction.atomic
def remove_from_plan(*, entry: Entry, item_id: int, by: User) -> None:
    """Take an intervention out of the plan."""
    enrollment = lock_enrollment(entry, by)
    item = _item(enrollment, item_id)
    item.delete()
    record(enrollment, Activity.Kind.PLAN, by, reason="Removed", note=item.intervention)


def _item(enrollment: Enrollment, item_id: int) -> PlanItem:
    if item := enrollment.plan.filter(pk=item_id).first():
        return item
    raise Refused("That intervention is no longer in the care plan.")
