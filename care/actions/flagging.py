"""Changing who is flagged. The live worklist is then built again from the same data."""

from collections.abc import Callable
from dataclasses import replace

from django.db import transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import enqueue
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.audit_events import CareEvent
from cohorts.features import category_key
from curation.models import Release
from scoring.worklist.flagging import Exclusion, Flagging

MOST_EXCLUSIONS = 50


@transaction.atomic
def set_flagged_share(*, program: Program, percent: float, by: User) -> None:
    _change(program, by, lambda now: replace(now, percent=percent))
    audit.record(CareEvent.SHARE_SET, by=by, program=program, percent=f"{percent:g}")


@transaction.atomic
def add_exclusion(*, program: Program, exclusion: Exclusion, by: User) -> None:
    def added(now: Flagging) -> Flagging:
        if category_key(exclusion.name) in {category_key(each.name) for each in now.exclusions}:
            raise InputError(f"There is already an exclusion named “{exclusion.name}”.")
        if len(now.exclusions) >= MOST_EXCLUSIONS:
            raise InputError(f"A program can have at most {MOST_EXCLUSIONS} exclusions.")
        return replace(now, exclusions=(*now.exclusions, exclusion))

    _change(program, by, added)
    conditions = [item.to_json() for item in exclusion.items]
    audit.record(
        CareEvent.EXCLUSION_ADDED, by=by, program=program, name=exclusion.name, items=conditions
    )


@transaction.atomic
def remove_exclusion(*, program: Program, name: str, by: User) -> None:
    def removed(now: Flagging) -> Flagging:
        kept = tuple(each for each in now.exclusions if each.name != name)
        if kept == now.exclusions:
            raise InputError("That exclusion has already been removed.")
        return replace(now, exclusions=kept)

    _change(program, by, removed)
    audit.record(CareEvent.EXCLUSION_REMOVED, by=by, program=program, name=name)


def _change(program: Program, by: User, change: Callable[[Flagging], Flagging]) -> None:
    program = program.locked()
    require_role(by, Role.ADMIN, program)
    program.flagging = change(Flagging.from_json(program.flagging)).to_json()
    program.save(update_fields=["flagging"])
    if release := Release.objects.published(program):
        enqueue("care.build_worklist", program=program, by=by, subject_id=release.pk)
