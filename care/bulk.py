"""One action on several patients. Each succeeds or is refused on its own."""

from collections.abc import Callable
from dataclasses import dataclass, field

from django import forms
from django.http import QueryDict

from asthma_portal.programs.models import Program, User
from care.actions.enrollments import assign, decide
from care.actions.recording import Refused
from care.explanations import decision_records
from care.forms import DueField, NoteForm, managers_of, problems
from care.models import Entry
from care.workflow import MOVES, TRANSITIONS

MOST_AT_ONCE = 200


@dataclass
class Outcome:
    """`refused` has patients' names by why they were left as they were."""

    changed: int = 0
    refused: dict[str, list[str]] = field(default_factory=dict)
    problem: str = ""


def choices(managers: list[User]) -> dict[str, dict[str, str]]:
    """Every action with its reason or owner, in the groups of one drop-down list."""
    plain = {f"{move.name}:": move.label for move in TRANSITIONS if not move.reasons}
    reasoned = {
        move.label: {f"{move.name}:{why}": f"{move.label}: {why.lower()}" for why in move.reasons}
        for move in TRANSITIONS
        if move.reasons
    }
    assignments = {f"assign:{user.pk}": f"Assign to {user}" for user in managers}
    return {"Move": plain, "Assign": assignments, **reasoned}


class BulkForm(NoteForm):
    due = DueField()

    def __init__(self, data: QueryDict, program: Program) -> None:
        super().__init__(data)
        entries = Entry.objects.intact().filter(worklist__program=program).order_by("rank")
        gone = "Some are no longer on the worklist. Select them again."
        self.fields["action"] = forms.ChoiceField(choices=choices(managers_of(program)))
        self.fields["entries"] = forms.ModelMultipleChoiceField(
            entries.select_related("patient", "worklist__program"),
            label="Patients",
            error_messages={"required": "Select at least one.", "invalid_choice": gone},
        )


def apply(data: QueryDict, program: Program, by: User) -> Outcome:
    if len(data.getlist("entries")) > MOST_AT_ONCE:
        return Outcome(problem=f"Select at most {MOST_AT_ONCE} patients at a time.")
    form = BulkForm(data, program)
    if not form.is_valid():
        return Outcome(problem=problems(form))
    entries = list(form.cleaned_data["entries"])
    if len({entry.worklist_id for entry in entries}) > 1:
        return Outcome(problem="Select patients from one worklist at a time.")
    outcome, act = Outcome(), _action(form, entries, by)
    for entry in entries:
        try:
            act(entry)
            outcome.changed += 1
        except Refused as refusal:
            outcome.refused.setdefault(str(refusal), []).append(entry.name)
    return outcome


def _action(form: BulkForm, entries: list[Entry], by: User) -> Callable[[Entry], object]:
    name, detail = form.cleaned_data["action"].split(":")
    note, due = form.cleaned_data["note"], form.cleaned_data["due"]
    if name == "assign":
        owner = User.objects.get(pk=detail)
        return lambda entry: assign(entry=entry, owner=owner, by=by, note=note)
    shown = dict(zip(entries, decision_records(entries[0].worklist, entries), strict=True))
    return lambda entry: decide(
        entry=entry, move=MOVES[name], by=by, reason=detail, note=note, due=due, shown=shown[entry]
    )
