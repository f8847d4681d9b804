import pytest
from django import forms
from django.core.exceptions import BadRequest

from asthma_portal.pages.editing import SharedForm

FIRST = {"name": "Ash", "note": "One\nTwo", "places": 5, "open": True, "days": ["mon"]}


class Clinic(SharedForm, forms.Form):
    name = forms.CharField()
    note = forms.CharField(widget=forms.Textarea, required=False)
    places = forms.IntegerField()
    open = forms.BooleanField(required=False)
    days = forms.MultipleChoiceField(choices=[(day, day) for day in ("mon", "tue", "wed")])


def sent(shown, stored, **typed):
    """The form as a browser sends it back, bound to what is stored by then."""
    str(shown)
    return Clinic({field.name: field.value() for field in shown} | typed, initial=stored)


def test_only_what_the_user_changed_is_written():
    theirs = FIRST | {"note": "Three", "open": False}
    form = sent(Clinic(initial=FIRST), theirs, places="6", note="One\r\nTwo")
    assert form.is_valid()
    assert (form.cleaned_data, form.changed_data) == (theirs | {"places": 6}, ["places"])


def test_a_typo_does_not_cost_the_other_their_work():
    theirs = FIRST | {"name": "Birch"}
    typo = sent(Clinic(initial=FIRST), theirs, places="six")
    assert list(typo.errors) == ["places"]
    mended = sent(typo, theirs | {"note": ""}, places="6")
    assert mended.is_valid()
    assert mended.cleaned_data == theirs | {"note": "", "places": 6}


def test_a_clash_quotes_the_other_value_keeps_what_was_typed_and_can_be_overruled():
    theirs = FIRST | {"name": "Birch", "note": "Three"}
    clash = sent(Clinic(initial=FIRST), theirs, name="Cedar", places="6")
    assert list(clash.errors) == ["name"]
    assert "changed to “Birch”" in clash.errors["name"][0]
    assert "changed to “Elm”" in sent(clash, theirs | {"name": "Elm"}).errors["name"][0]
    again = sent(clash, theirs)
    assert again.is_valid()
    assert again.cleaned_data == theirs | {"name": "Cedar", "places": 6}


def test_the_same_change_twice_is_no_clash():
    form = sent(Clinic(initial=FIRST), FIRST | {"name": "Birch"}, name="Birch ")
    assert form.is_valid()
    assert form.changed_data == []


def test_ticks_merge_one_by_one():
    form = sent(Clinic(initial=FIRST), FIRST | {"days": ["mon", "tue"]}, days=["wed"])
    assert form.is_valid()
    assert form.cleaned_data["days"] == ["tue", "wed"]


def test_a_garbled_record_of_what_was_shown_is_refused():
    with pytest.raises(BadRequest):
        sent(Clinic(initial=FIRST), FIRST, seen="{").is_valid()
