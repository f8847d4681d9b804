"""Forms for things that two people, or two tabs, may edit at once."""

from typing import Any

from django import forms
from django.core.exceptions import BadRequest
from django.core.signing import BadSignature, Signer

SEEN = "seen"
Value = str | bool | list[str]


class SharedForm(forms.BaseForm):
    """Merges what its user changed into what is stored now, which is the form's `initial`.

    Name it before `Form` or `ModelForm` among a form's bases. A hidden field carries the values
    that the page showed. A field that the user left alone takes the stored value, and ticks merge
    one by one, so `cleaned_data` holds everyone's work and `changed_data` names only this user's.
    A field that both changed gets an error that quotes the stored value. The form then goes back
    with all that was typed, and saving it again replaces that value.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields[SEEN] = forms.CharField(
            widget=forms.HiddenInput, required=False, initial=self._signed
        )

    def full_clean(self) -> None:
        clashes = self._merge() if self.is_bound else []
        super().full_clean()
        if self.is_bound:
            del self.cleaned_data[SEEN]
        for field in clashes:
            self.add_error(field.name, _conflict_message(field))

    def _merge(self) -> list[forms.BoundField]:
        """Rewrite the posted data, and return the fields that clash."""
        seen, data, clashes = self._seen(), {self[SEEN].html_name: self._signed()}, []
        for field in self.visible_fields():
            stored, typed = _value(field, field.initial), _value(field, field.data)
            shown = seen.get(field.name, typed)
            if isinstance(stored, list):
                before, ticked = set(shown), set(field.data or ())
                merged: Any = sorted((set(stored) - (before - ticked)) | (ticked - before))
            else:
                merged = stored if typed == shown else field.data
                if typed != shown and stored not in (shown, typed):
                    clashes.append(field)
            data[field.html_name] = merged
        self.data = {field.html_name: field.data for field in self.hidden_fields()} | data
        return clashes

    def _seen(self) -> dict[str, Any]:
        """The values that the user was shown.

        A post that does not say is taken to have seen what is stored.
        """
        try:
            return dict(Signer(salt=SEEN).unsign_object(self[SEEN].data or self._signed()))
        except BadSignature:
            raise BadRequest("The form does not say which values it showed.") from None

    def _signed(self) -> str:
        stored = {field.name: _value(field, field.initial) for field in self.visible_fields()}
        return Signer(salt=SEEN).sign_object(stored)


def _value(field: forms.BoundField, value: Any) -> Value:
    """A field's value, in a form that a trip through the browser leaves unchanged."""
    if isinstance(field.field, forms.BooleanField):
        return bool(field.field.to_python(value))
    if isinstance(field.field, forms.MultipleChoiceField):
        return sorted(map(str, value or ()))
    return "" if value is None else str(value).replace("\r\n", "\n").strip()


def _conflict_message(field: forms.BoundField) -> str:
    stored = _value(field, field.initial)
    words = {str(key): label for key, label in getattr(field.field, "choices", ())}
    change = f"changed to “{words.get(str(stored), stored)}”" if stored else "cleared"
    return (
        f"This was {change} while you had the form open, so nothing was saved. "
        "Save again to use yours instead."
    )
