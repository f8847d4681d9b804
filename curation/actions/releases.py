"""Signing the draft, and going back to an earlier release."""

from django.db import transaction

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.jobs.actions import enqueue
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from curation.actions.drafts import Conflict, Seen
from curation.events import CurationEvent
from curation.models import Draft, Release
from rules.knowledge import Knowledge
from rules.knowledge.stored import knowledge_to_text
from scoring.models import Analysis


@transaction.atomic
def publish(
    *, program: Program, note: str, by: User, seen: Seen | None = None, after: int | None = None
) -> Release:
    """Sign the draft, and queue its worklist.

    A page passes what its signer saw: the draft, and the number of the release that it follows
    (0 for none). If either has changed, nothing is published.
    """
    require_role(by, Role.CLINICIAN, program)
    draft = Draft.objects.locked(program)
    if draft.analysis is None:
        raise InputError("There is nothing to publish until an analysis has finished.")
    live = _require_latest(program, after)
    if seen and seen != Seen.of(draft):
        raise Conflict("The draft changed while you were reading. Look it over, and sign again.")
    release = _add(live, draft.analysis, draft.knowledge, note, by)
    audit.record(CurationEvent.PUBLISHED, by=by, program=program, subject=release)
    return release


@transaction.atomic
def restore(*, release: Release, note: str, by: User, after: int | None = None) -> Release:
    """Publish a copy of an earlier release. The draft is left as it is."""
    program = release.program
    require_role(by, Role.CLINICIAN, program)
    Draft.objects.locked(program)
    live = _require_latest(program, after)
    copy = _add(live, release.analysis, release.knowledge, note, by, restored_from=release)
    audit.record(
        CurationEvent.RESTORED, by=by, program=program, subject=copy, restored=release.number
    )
    return copy


def _require_latest(program: Program, number: int | None) -> Release | None:
    live = Release.objects.published(program)
    if live and number not in (None, live.number):
        raise Conflict(f"{live.by} has just published release {live.number}. Yours was not.")
    return live


def _add(
    live: Release | None,
    analysis: Analysis,
    knowledge: Knowledge,
    note: str,
    by: User,
    restored_from: Release | None = None,
) -> Release:
    if not note.strip():
        raise InputError("A release needs a note that says what changed, and why.")
    if live and live.holds(analysis, knowledge):
        raise InputError(f"{live} is already published, and is the same.")
    release = Release.objects.create(
        program=analysis.program,
        number=live.number + 1 if live else 1,
        analysis=analysis,
        stored_knowledge=knowledge_to_text(knowledge),
        note=note.strip(),
        restored_from=restored_from,
        by=by,
    )
    release.job = enqueue(
        "care.build_worklist", program=release.program, by=by, subject_id=release.pk
    )
    release.save(update_fields=["job"])
    return release
