"""The admin's forms for the share that is flagged, the reasons on offer, and an exclusion."""

from decimal import Decimal
from typing import Any

from django import forms

from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.models import Program
from care.workflow import OTHER
from cohorts.patient_table import PatientTable
from curation.condition_field import ConditionsField
from curation.words import Words
from rules.items import Item
from rules.knowledge.conditions import why_never_met
from scoring.worklist.flagging import Flagging

MOST_REASONS = 20
LONGEST_REASON = 100
REASONS = ("decline_reasons", "discharge_reasons")


class ReasonsField(forms.CharField):
    """Reasons, one on each line. Blank lines, repeats and "Other" are dropped."""

    widget = forms.Textarea({"rows": 5})

    def to_python(self, value: Any) -> str:
        lines = (" ".join(line.split()) for line in str(value or "").splitlines())
        reasons = {line.casefold(): line for line in lines if line}
        reasons.pop(OTHER.casefold(), None)
        return "\n".join(reasons.values())

    def validate(self, value: str) -> None:
        super().validate(value)
        reasons = value.splitlines()
        if len(reasons) > MOST_REASONS or max(map(len, reasons)) > LONGEST_REASON:
            raise forms.ValidationError(
                f"Give at most {MOST_REASONS} reasons, of at most {LONGEST_REASON} characters each."
            )


class WorklistSettingsForm(SharedForm, forms.ModelForm[Program]):
    percent = forms.DecimalField(
        label="Share that is flagged (%)",
        min_value=Decimal("0.1"),
        max_value=100,
        decimal_places=1,
        help_text="Of all scored patients, from the highest risk down. The default is 10.",
    )
    field_order = ["percent"]

    class Meta:
        model = Program
        fields = REASONS
        field_classes = dict.fromkeys(REASONS, ReasonsField)
        widgets = dict.fromkeys(REASONS, ReasonsField.widget)

    def __init__(self, data: Any, program: Program) -> None:
        percent = f"{Flagging.from_json(program.flagging).percent:g}"
        super().__init__(data, instance=program, initial={"percent": Decimal(percent)})


class ExclusionForm(forms.Form):
    """A name, and conditions on the features of a table."""

    name = forms.CharField(max_length=100, help_text="Shown on each excluded patient's page.")

    def __init__(self, data: Any, table: PatientTable, words: Words) -> None:
        super().__init__(data)
        self.table, self.words = table, words
        self.fields["items"] = ConditionsField((), table, words, label="When all of these hold")

    def clean_items(self) -> tuple[Item, ...]:
        items: tuple[Item, ...] = self.cleaned_data["items"]
        if why := why_never_met(items, self.table):
            raise forms.ValidationError(f"Nobody could meet this: {why}.")
        return items
