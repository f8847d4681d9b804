"""The forms for tokens and switches."""

from django import forms

from exchange.models import Interface
from exchange.models.callers import LONGEST_NAME, MOST_DAYS, USUAL_DAYS


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=LONGEST_NAME,
        help_text="The system that will use it. The audit log shows this name.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    days = forms.IntegerField(
        label="Days until it expires", min_value=1, max_value=MOST_DAYS, initial=USUAL_DAYS
    )

    def clean_name(self) -> str:
        name: str = self.cleaned_data["name"]
        if not name.isprintable():
            raise forms.ValidationError("Use only characters that can be printed.")
        return name


class SwitchForm(forms.Form):
    interface = forms.TypedChoiceField(choices=Interface.choices, coerce=Interface)
    on = forms.BooleanField(required=False)
