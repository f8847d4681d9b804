"""The admin's forms for the share that is flagged, the reasons on offer, and an exclusion."""

from decimal import Decimal
from typing import Any

from django import forms

from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.models import Program
from care.workflow import OTHER
from cohorts.patient_table import PatientTable
from rules.items import Item
from rules.knowledge.conditions import why_never_met
from rules.sentences import capitalized
from rules.table_words import TableWords
from scoring.worklist.flagging import Exclusion, Flagging

MOST_REASONS = 20
LONGEST_REASON = 100
CONDITIONS = range(3)
TESTS = {"values": "is", "above": "is more than", "up_to": "is at most"}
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
    """A name, and up to three conditions on the features of a table."""

    name = forms.CharField(max_length=100, help_text="Shown on each excluded patient's page.")

    def __init__(self, data: Any, table: PatientTable, words: TableWords) -> None:
        super().__init__(data)
        self.table, self.words = table, words
        labelled = ((name, capitalized(words.label(name))) for name in table.values.columns)
        features = [("", "Choose a feature"), *sorted(labelled, key=lambda f: f[1].casefold())]
        for n in CONDITIONS:
            self.fields |= {
                f"feature_{n}": forms.ChoiceField(
                    label="Feature", choices=features, required=not n
                ),
                f"test_{n}": forms.ChoiceField(label="Test", choices=TESTS, required=False),
                f"value_{n}": forms.CharField(label="Value", max_length=200, required=False),
            }

    def conditions(self) -> list[list[forms.BoundField]]:
        return [[self[f"{part}_{n}"] for part in ("feature", "test", "value")] for n in CONDITIONS]

    def clean(self) -> None:
        self.items: list[Item] = []
        for feature, test, value in self.conditions():
            name, kind, text = (self.cleaned_data.get(f.name, "") for f in (feature, test, value))
            try:
                self.items += [self._item(name, kind, text)] if name or text else []
            except forms.ValidationError as error:
                self.add_error(value.name, error)

    def exclusion(self) -> Exclusion:
        return Exclusion(self.cleaned_data["name"], tuple(self.items))

    def _item(self, feature: str, test: str, text: str) -> Item:
        if not (feature and test and text):
            raise forms.ValidationError("Choose a feature, and give a number, a category or yes.")
        if test == "values":
            item, scale = Item(feature, values=(text,)), self.words.scale(feature)
            if scale and scale.highest > 1:
                forms.FloatField().clean(text)  # Of a count, "yes" would mean exactly one.
        else:
            item = Item(feature, **{test: forms.FloatField().clean(text)})
        if why := why_never_met([item], self.table):
            raise forms.ValidationError(f"Nobody could meet this: {why}.")
        return item
