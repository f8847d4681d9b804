"""Asking for new data to be scored, accepting data that was held back, and undoing either."""

from django.db import transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import enqueue
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.audit_events import CareEvent
from care.models import Refresh, Worklist
from care.models.worklists import LONGEST_REASON
from cohorts.models import Cohort
from curation.models import Release


def release_to_refresh(program: Program) -> Release:
    """The published release, which a refresh needs."""
    if release := Release.objects.published(program):
        return release
    raise InputError("A refresh needs a published release, and this program has none yet.")


@transaction.atomic
def start_refresh(
    *, cohort: Cohort, by: User, owns_cohort: bool = False, accept: str | None = None
) -> Refresh:
    """Queue the scoring of a cohort with the published release.

    A refresh that `owns_cohort` deletes it, once it is too old to go back to. `accept` is a
    reason to go on despite whatever faults are found.
    """
    program = cohort.program.locked(pause_work=False)
    require_role(by, Role.ADMIN, program)
    cohort.require_stored()
    release_to_refresh(program)
    refresh = Refresh.objects.create(
        program=program, cohort=cohort, cohort_name=cohort.name, owns_cohort=owns_cohort, by=by
    )
    refresh.reason = "" if accept is None else checked_reason(accept)
    refresh.job = enqueue("care.refresh", program=program, by=by, subject_id=refresh.pk)
    refresh.save()
    audit.record(CareEvent.REFRESH_STARTED, by=by, program=program, subject=refresh)
    return refresh


@transaction.atomic
def accept_refresh(*, refresh: Refresh, reason: str, by: User) -> Refresh:
    """Put held-back data live in spite of the faults in its report."""
    refresh = accept_faults(refresh=refresh, reason=reason, by=by)
    refresh.job = enqueue("care.refresh", program=refresh.program, by=by, subject_id=refresh.pk)
    refresh.save()
    return refresh


@transaction.atomic
def accept_faults(*, refresh: Refresh, reason: str, by: User) -> Refresh:
    """Record who accepts the faults in a refresh's report, and why."""
    program = refresh.program.locked(pause_work=False)
    require_role(by, Role.ADMIN, program)
    refresh = Refresh.objects.get(pk=refresh.pk)
    if not refresh.is_held:
        raise InputError("This refresh is not being held back. A colleague may have accepted it.")
    refresh.accepted_by, refresh.reason = by, checked_reason(reason)
    refresh.save()
    faults = len(refresh.faults)
    audit.record(CareEvent.REFRESH_ACCEPTED, by=by, program=program, subject=refresh, faults=faults)
    return refresh


def checked_reason(reason: str) -> str:
    if not 0 < len(reason.strip()) <= LONGEST_REASON:
        raise InputError(f"Give a reason for accepting, of at most {LONGEST_REASON} characters.")
    return reason.strip()


@transaction.atomic
def start_undo(*, refresh: Refresh, by: User) -> None:
    """Go back to the patients from before the refresh, under the release published now."""
    program = refresh.program.locked(pause_work=False)
    require_role(by, Role.ADMIN, program)
    refresh.require_undoable(Worklist.objects.live(program))
    enqueue("care.undo_refresh", program=program, by=by, subject_id=refresh.pk)
    audit.record(CareEvent.UNDO_STARTED, by=by, program=program, subject=refresh)
