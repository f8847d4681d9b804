"""The forms of the worklist and the patient page."""

from dataclasses import asdict
from datetime import date
from typing import Any

from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.utils import timezone

from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.models import Program, Role, User
from care.models import Enrollment, Task
from care.models.contacts import Contacts, dialed
from care.workflow import CONTROL_TESTS, MOVES, TRANSITIONS, Call

LONGEST_NOTE = 5_000
FEWEST_DIGITS = 7
MOST_YEARS_AWAY = 10


class DueField(forms.DateField):
    def __init__(self, *, required: bool = False) -> None:
        super().__init__(label="Date", required=required)

    def validate(self, value: date | None) -> None:
        super().validate(value)
        if value and value < timezone.localdate():
            raise forms.ValidationError("It has already passed.")
        if value and value.year > timezone.localdate().year + MOST_YEARS_AWAY:
            raise forms.ValidationError(f"It is more than {MOST_YEARS_AWAY} years away.")


class PastField(forms.DateField):
    def __init__(self) -> None:
        super().__init__(label="Date", required=False)

    def validate(self, value: date | None) -> None:
        if value and value > timezone.localdate():
            raise forms.ValidationError("It is in the future.")
        if value and value.year < timezone.localdate().year - MOST_YEARS_AWAY:
            raise forms.ValidationError(f"It is more than {MOST_YEARS_AWAY} years ago.")


class NamesField(forms.Field):
    """Any number of interventions: those that were ticked, and one that was written."""

    widget = forms.MultipleHiddenInput

    def clean(self, value: list[str] | None) -> list[str]:
        names = map(forms.CharField(max_length=255, required=False).clean, value or [])
        return [" ".join(name.split()) for name in names if name]


class PatientForm(forms.Form):
    """A change to one patient. `seen` is the fingerprint of the enrollment on the page."""

    seen = forms.CharField(required=False)


class NoteForm(PatientForm):
    note = forms.CharField(max_length=LONGEST_NOTE, required=False)


class RequiredNoteForm(PatientForm):
    note = forms.CharField(max_length=LONGEST_NOTE)


class DecisionForm(NoteForm):
    move = forms.ChoiceField(choices=[(move.name, move.label) for move in TRANSITIONS])
    reason = forms.CharField(required=False)
    due = DueField()
    interventions = NamesField()

    def clean_move(self) -> object:
        return MOVES[self.cleaned_data["move"]]


class CallForm(NoteForm):
    result = forms.ChoiceField(choices=Call)
    due = DueField()
    dated = PastField()
    minutes = forms.IntegerField(min_value=1, max_value=600, required=False)


class ScoreForm(NoteForm):
    test = forms.ChoiceField(choices={name: name for name in CONTROL_TESTS})
    score = forms.IntegerField(label="Total")
    dated = PastField()


class DeathForm(NoteForm):
    dated = PastField()


class AnswerForm(forms.Form):
    question_id = forms.IntegerField()
    note = forms.CharField(max_length=LONGEST_NOTE)


class ContactsForm(SharedForm, forms.Form):
    prefix = "contacts"

    phone = forms.CharField(max_length=60, required=False)
    guardian = forms.CharField(max_length=100, required=False)
    language = forms.CharField(max_length=60, required=False)
    do_not_contact = forms.BooleanField(
        required=False, help_text="Calls are no longer asked for. Each becomes a review."
    )

    def __init__(self, contacts: Contacts, data: QueryDict | None = None) -> None:
        super().__init__(data, initial=asdict(contacts))

    def clean_phone(self) -> str:
        phone: str = self.cleaned_data["phone"]
        if phone and "phone" in self.changed_data and len(dialed(phone)) < FEWEST_DIGITS:
            raise forms.ValidationError(f"A phone number has at least {FEWEST_DIGITS} digits.")
        return phone

    def changes(self) -> dict[str, Any]:
        return {
            name: value for name, value in self.cleaned_data.items() if name in self.changed_data
        }


class CoverForm(forms.Form):
    def __init__(self, data: QueryDict | None, program: Program) -> None:
        super().__init__(data)
        managers = program.members(Role.CARE_MANAGER)
        for name, label in (("away", "Who is away"), ("covered_by", "Who covers")):
            self.fields[name] = forms.ModelChoiceField(managers, label=label, empty_label="Choose")
        self.fields["first_day"] = forms.DateField(initial=timezone.localdate)
        self.fields["last_day"] = DueField(required=True)
        self.fields["last_day"].label = "Last day"
        for name in ("first_day", "last_day"):
            self.fields[name].widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")


class TaskForm(NoteForm):
    name = forms.CharField(label="Task", max_length=100)
    due = DueField(required=True)
    owner = forms.ModelChoiceField(User.objects.all(), required=False)


class TaskDoneForm(PatientForm):
    task_id = forms.IntegerField()


class TaskChangeForm(NoteForm):
    task_id = forms.IntegerField()
    due = DueField()
    owner = forms.ModelChoiceField(User.objects.all(), required=False)


class AssignmentForm(NoteForm):
    owner = forms.ModelChoiceField(User.objects.all())


class HandOverForm(forms.Form):
    def __init__(self, data: Any, program: Program) -> None:
        super().__init__(data)
        owners = Enrollment.objects.to_hand_over(program.pk).values("owner")
        of_tasks = Task.objects.to_hand_over(program.pk).values("owner")
        self.fields["former"] = forms.ModelChoiceField(
            User.objects.filter(Q(pk__in=owners) | Q(pk__in=of_tasks)),
            label="Patients",
            error_messages={"invalid_choice": "They have already been handed over."},
        )
        self.fields["owner"] = forms.ModelChoiceField(
            program.members(Role.CARE_MANAGER), label="Care manager"
        )


class CorrectionForm(RequiredNoteForm):
    activity_id = forms.IntegerField()


class PlanForm(forms.Form):
    interventions = NamesField()


class PlanItemForm(forms.Form):
    item_id = forms.IntegerField()


class DoneForm(PlanItemForm):
    done = forms.BooleanField(required=False)


class FeedbackForm(forms.Form):
    rule = forms.IntegerField(min_value=0, max_value=2**31)
    verdict = forms.ChoiceField(choices={"wrong": "Wrong", "unhelpful": "Not helpful"})


def managers_of(program: Program) -> dict[int, str]:
    """The care managers' names, by primary key."""
    managers = program.members(Role.CARE_MANAGER).only("username", "first_name", "last_name")
    return {each.pk: str(each) for each in managers}


def sent_key(data: QueryDict, name: str) -> int:
    """The primary key that a page sent back, or 0, which no row has."""
    key = data.get(name, "")
    return int(key) if key.isdecimal() and len(key) < 19 else 0


def errors_as_text(form: forms.Form) -> str:
    """A form's errors as one line of text."""
    return " ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items())
