"""Every write to a draft, a release or feedback."""

from curation.actions.drafts import Conflict, Seen, edit_draft, move_draft, undo
from curation.actions.feedback import close_feedback, give_feedback, pass_on_feedback
from curation.actions.releases import publish, restore

__all__ = [
    "Conflict",
    "Seen",
    "close_feedback",
    "edit_draft",
    "give_feedback",
    "move_draft",
    "pass_on_feedback",
    "publish",
    "restore",
    "undo",
]
