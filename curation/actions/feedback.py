"""Giving and closing feedback on reasons."""

from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from curation.events import CurationEvent
from curation.models import Draft, Feedback, Release
from rules.items import Item
from rules.knowledge.stored import rule_to_text


@transaction.atomic
def give_feedback(*, release: Release, items: tuple[Item, ...], verdict: str, by: User) -> Feedback:
    """Record a verdict on a rule of a release. It replaces the user's open one, if any."""
    require_role(by, (Role.CARE_MANAGER, Role.CLINICIAN), release.program)
    return _record(release, rule_to_text(items), verdict, by, {"by": by})


@transaction.atomic
def pass_on_feedback(
    *, release: Release, stored_items: str, verdict: str, comment: str, by: audit.Client
) -> Feedback:
    """Record the verdict of an EHR's user. It replaces their open one with the same comment."""
    author = {"sender": f"{by.user} in {by.name}", "comment": comment}
    return _record(release, stored_items, verdict, by, author)


def _record(
    release: Release, items: str, verdict: str, by: User | audit.Client, author: dict[str, Any]
) -> Feedback:
    program = release.program
    Draft.objects.locked(program)
    feedback, _ = Feedback.objects.update_or_create(
        release=release,
        stored_items=items,
        closed_at=None,
        defaults={"verdict": Feedback.Verdict(verdict)},
        **author,
    )
    audit.record(
        CurationEvent.GAVE_FEEDBACK, by=by, program=program, subject=feedback, verdict=verdict
    )
    return feedback


@transaction.atomic
def close_feedback(*, program: Program, numbers: Collection[int], by: User) -> None:
    """Close the feedback with these keys, so that any which came in meanwhile stays open."""
    require_role(by, Role.CLINICIAN, program)
    chosen = Feedback.objects.open(program).filter(pk__in=numbers)
    if chosen.update(closed_by=by, closed_at=timezone.now(), comment=""):
        audit.record(
            CurationEvent.CLOSED_FEEDBACK, by=by, program=program, feedback=sorted(numbers)
        )
