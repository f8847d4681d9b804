"""Asking for new data to be scored, and for that to be undone."""

from django.db import transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import enqueue
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.events import Event
from care.models import Refresh, Worklist
from cohorts.models import Cohort
from curation.models import Release


def release_to_refresh(program: Program) -> Release:
    if release := Release.objects.published(program):
        return release
    raise InputError("A refresh needs a published release, and this program has none yet.")


@transaction.atomic
def start_refresh(*, cohort: Cohort, by: User) -> Refresh:
    program = cohort.program.locked()
    require_role(by, Role.ADMIN, program)
    release_to_refresh(program)
    refresh = Refresh.objects.create(program=program, cohort=cohort, cohort_name=cohort.name, by=by)
    refresh.job = enqueue("care.refresh", program=program, by=by, subject_id=refresh.pk)
    refresh.save()
    audit.record(Event.REFRESH_STARTED, by=by, program=program, subject=refresh)
    return refresh


@transaction.atomic
def start_undo(*, refresh: Refresh, by: User) -> None:
    """Go back to the patients from before the refresh, under the release published now."""
    program = refresh.program.locked()
    require_role(by, Role.ADMIN, program)
    refresh.require_undoable(Worklist.objects.live(program))
    enqueue("care.undo_refresh", program=program, by=by, subject_id=refresh.pk)
    audit.record(Event.UNDO_STARTED, by=by, program=program, subject=refresh)
