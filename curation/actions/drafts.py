"""Edits to the draft. Each is kept and can be undone, and none overwrites work unseen."""

from collections.abc import Callable
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, QuerySet

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from curation.events import CurationEvent
from curation.models import Draft, Edit, EditedFeature
from rules.knowledge import Knowledge, as_applied
from rules.knowledge.library import with_library
from rules.knowledge.limits import check_size
from rules.knowledge.stored import knowledge_to_text
from scoring.models import Analysis


class Conflict(InputError):
    """Someone else got there first. Nothing was changed. `other_edit` is their edit."""

    def __init__(self, message: str, other_edit: Edit | None = None) -> None:
        super().__init__(message)
        self.other_edit = other_edit


class Seen(NamedTuple):
    """The state of the draft that a page was drawn from."""

    version: int
    analysis: int | None

    @classmethod
    def of(cls, draft: Draft) -> "Seen":
        return cls(draft.version, draft.analysis_id)


@transaction.atomic
def edit_draft(
    *,
    program: Program,
    change: Callable[[Knowledge], Knowledge],
    summary: str,
    by: User,
    seen: Seen | None = None,
) -> Edit | None:
    """Apply the change to the draft as it is now. None if it changes nothing.

    Refused if it touches anything that has been edited since `seen`, in any tab.
    """
    require_role(by, Role.CLINICIAN, program)
    draft = Draft.objects.locked(program)
    if seen:
        require_same_analysis(draft.analysis_id, seen)
    changed = with_library(change(draft.knowledge))
    check_size(changed)
    if changed.entries == draft.knowledge.entries:
        return None
    edit = _new_edit(draft, changed, summary, by)
    if seen and (other_edit := _conflicting_edit(edit, since=seen.version)):
        who = "You, in another tab," if other_edit.by == by else other_edit.by
        raise Conflict(
            f"{who} changed this while you had it open ({other_edit}). Your change was not "
            "saved. Repeat it if you still want it.",
            other_edit,
        )
    return _save(draft, changed, edit)


@transaction.atomic
def undo(*, program: Program, by: User, seen: Seen | None = None) -> Edit:
    """Take back the user's own last edit, and return it. Again takes back the one before.

    Refused if the user has edited or undone anything since `seen`, as by a second click.
    """
    require_role(by, Role.CLINICIAN, program)
    draft = Draft.objects.locked(program)
    own = Edit.objects.filter(program=program, by=by)
    if seen and (unseen := own.filter(version__gt=seen.version).first()):
        raise Conflict(f"This page did not show your last change ({unseen}). No more was undone.")
    last = undoable(program, by).first()
    if last is None:
        raise InputError("You have nothing to undo.")
    restored = with_library(_without(last, draft), stock=draft.knowledge)
    edit = _new_edit(draft, restored, f"Undid: {last}", by)
    edit.undoes = last
    _save(draft, restored, edit)
    return last


@transaction.atomic
def move_draft(*, analysis: Analysis, by: User) -> None:
    """Move the draft to another analysis. The knowledge stays, so moving back loses nothing."""
    require_role(by, Role.CLINICIAN, analysis.program)
    draft = Draft.objects.locked(analysis.program)
    if not Analysis.objects.finished().filter(pk=analysis.pk).exists():
        raise InputError(f"{analysis} is not finished, or has been deleted.")
    draft.analysis = analysis
    edit = _new_edit(draft, draft.knowledge, f"Moved the draft to {analysis}", by)
    _save(draft, draft.knowledge, edit)


def undoable(program: Program, user: User) -> QuerySet[Edit]:
    """List the user's edits that can be undone. Moving the draft changes no entry, so is none."""
    own = Edit.objects.filter(program=program, by=user, undoes=None, undone_by=None)
    return own.exclude(stored_before=F("stored_after"))


def require_same_analysis(analysis: int | None, seen: Seen) -> None:
    if analysis != seen.analysis:
        raise Conflict("The draft is now on another analysis. Your change was not saved.")


def _without(edit: Edit, draft: Draft) -> Knowledge:
    """Take an edit back out of the draft's knowledge, and leave later edits to other items in."""
    now = draft.knowledge
    reverted = (now - edit.after) | edit.before
    if edit.analysis_id is None or edit.analysis_id != draft.analysis_id:
        _require_unchanged(edit, now, edit.before, edit.after)
        return reverted
    applied, (before, after) = _applied(now, draft), edit.applied
    _require_unchanged(edit, applied, before, after)
    features, wanted = (edit.before | edit.after).marks_of, (applied - after) | before
    if _applied(reverted, draft).entries == wanted.entries:
        return reverted
    return reverted.with_marks(mark for mark in wanted.marks if mark.item.feature in features)


def _require_unchanged(edit: Edit, now: Knowledge, before: Knowledge, after: Knowledge) -> None:
    if any(now.entries.get(key) != after.entries.get(key) for key in (before | after).entries):
        raise Conflict(f"Your last change ({edit}) has been changed again since, so it stays.")


def _applied(knowledge: Knowledge, draft: Draft) -> Knowledge:
    return as_applied(knowledge, draft.analysis.rule_set().binning) if draft.analysis else knowledge


def _new_edit(draft: Draft, changed: Knowledge, summary: str, by: User) -> Edit:
    before, after = _applied(draft.knowledge, draft), _applied(changed, draft)
    return Edit(
        program=draft.program,
        version=draft.version + 1,
        summary=summary,
        analysis=draft.analysis,
        stored_before=knowledge_to_text(draft.knowledge - changed),
        stored_after=knowledge_to_text(changed - draft.knowledge),
        stored_applied_before=knowledge_to_text(before - after),
        stored_applied_after=knowledge_to_text(after - before),
        by=by,
    )


def _conflicting_edit(edit: Edit, since: int) -> Edit | None:
    later = Edit.objects.filter(program=edit.program, version__gt=since)
    return next((other for other in later if other.touched & edit.touched), None)


def _save(draft: Draft, knowledge: Knowledge, edit: Edit) -> Edit:
    draft.stored_knowledge, draft.version = knowledge_to_text(knowledge), edit.version
    draft.save()
    edit.save()
    names = (edit.before | edit.after).features
    EditedFeature.objects.bulk_create(EditedFeature(edit=edit, name=name) for name in names)
    audit.record(
        CurationEvent.EDITED, by=edit.by, program=edit.program, subject=edit, what=edit.summary
    )
    return edit
