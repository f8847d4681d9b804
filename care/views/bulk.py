"""One action on several patients. Each succeeds or is refused on its own."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import QueryDict

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program, User
from care.actions.enrollments import assign, decide
from care.actions.events import mark_seen
from care.actions.tasks import add_note
from care.forms import DueField, NoteForm, errors_as_text, managers_of
from care.models import Entry
from care.patients.decision_records import decision_records
from care.workflow import MOVES, TRANSITIONS

MOST_AT_ONCE = 200


@dataclass
class BulkResult:
    """Who was changed and, by the reason, the names of those who were refused."""

    saved: list[UUID] = field(default_factory=list)
    refused: dict[str, list[str]] = field(default_factory=dict)
    problem: str = ""


def choices(program: Program, managers: dict[int, str]) -> dict[str, dict[str, str]]:
    """Every action with its reason or owner, in the groups of one drop-down list."""
    plain = {f"{move.name}:": move.label for move in TRANSITIONS if not move.reasons}
    reasoned = {
        move.label: {
            f"{move.name}:{why}": f"{move.label}: {why.lower()}" for why in move.reasons_in(program)
        }
        for move in TRANSITIONS
        if move.reasons
    }
    assignments = {f"assign:{key}": f"Assign to {name}" for key, name in managers.items()}
    return {"Move": plain, "Events": {"seen:": "Mark as seen"}, "Assign": assignments, **reasoned}


class BulkForm(NoteForm):
    due = DueField()

    def __init__(self, data: QueryDict, program: Program) -> None:
        super().__init__(data)
        entries = (
            Entry.objects.intact().filter(worklist__program=program).order_by("worklist", "rank")
        )
        gone = "Some are no longer on the worklist. Clear the selection, and tick them again."
        self.fields["action"] = forms.ChoiceField(choices=choices(program, managers_of(program)))
        self.fields["entries"] = forms.ModelMultipleChoiceField(
            entries.select_related("patient", "worklist__program"),
            label="Patients",
            error_messages={"required": "Select at least one.", "invalid_choice": gone},
        )

    def clean_seen(self) -> dict[str, str]:
        """Each entry's fingerprint by its key, from words like "12:af03"."""
        return dict(word.partition(":")[::2] for word in self.cleaned_data["seen"].split())


def apply(data: QueryDict, program: Program, by: User) -> BulkResult:
    """Apply the chosen action to each ticked patient."""
    if len(data.getlist("entries")) > MOST_AT_ONCE:
        return BulkResult(problem=f"Select at most {MOST_AT_ONCE} patients at a time.")
    form = BulkForm(data, program)
    if not form.is_valid():
        return BulkResult(problem=errors_as_text(form))
    entries = list(form.cleaned_data["entries"])
    outcome, act = BulkResult(), _action(form, entries, by)
    for entry in entries:
        try:
            act(entry, form.cleaned_data["seen"].get(str(entry.pk), ""))
            outcome.saved.append(entry.patient.key)
        except InputError as refusal:
            outcome.refused.setdefault(str(refusal), []).append(entry.name)
    return outcome


def _action(form: BulkForm, entries: list[Entry], by: User) -> Callable[[Entry, str], object]:
    name, detail = form.cleaned_data["action"].split(":", 1)
    note, due = form.cleaned_data["note"], form.cleaned_data["due"]
    if name == "seen":
        return lambda entry, seen: _mark_seen(entry, by, note)
    if name == "assign":
        owner = User.objects.get(pk=detail)
        return lambda entry, seen: assign(entry=entry, owner=owner, by=by, note=note, seen=seen)
    shown = _shown(entries)
    move = partial(decide, move=MOVES[name], by=by, reason=detail, note=note, due=due)
    return lambda entry, seen: move(entry=entry, shown=shown[entry], seen=seen)


@transaction.atomic
def _mark_seen(entry: Entry, by: User, note: str) -> None:
    mark_seen(entry=entry, by=by)
    if note:
        add_note(entry=entry, by=by, note=note)


def _shown(entries: list[Entry]) -> dict[Entry, bytes]:
    """Each entry's decision record. Ticks outlast a refresh, so worklists may differ."""
    shown: dict[Entry, bytes] = {}
    for worklist, group in groupby(entries, lambda entry: entry.worklist):
        own = list(group)
        shown.update(zip(own, decision_records(worklist, own), strict=True))
    return shown
