"""Forms for a program's settings and members."""

from itertools import count

from django import forms
from django.contrib.auth.validators import ASCIIUsernameValidator
from django.utils.text import slugify

from asthma_portal.pages.editing import SharedForm
from asthma_portal.programs.models import Program, Role

RESERVED_SLUGS = {"accounts", "api", "cds-services", "fhir", "health", "programs", "static"}


class ProgramForm(SharedForm, forms.ModelForm[Program]):
    class Meta:
        model = Program
        fields = ["name", "outcome_words", "capacity"]

    def new_program(self) -> Program:
        """The unsaved program, at an address made from its name that nothing else has."""
        stem = slugify(self.instance.name)[:40] or "program"
        taken = RESERVED_SLUGS.union(Program.objects.values_list("slug", flat=True))
        slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        self.instance.slug = next(slug for slug in slugs if slug not in taken)
        return self.instance


class PersonForm(forms.Form):
    name = forms.CharField(label="Full name", max_length=150, required=False)
    roles = forms.TypedMultipleChoiceField(
        choices=Role.choices, coerce=Role, widget=forms.CheckboxSelectMultiple, required=False
    )

    def clean_roles(self) -> list[Role]:
        return sorted(set(self.cleaned_data["roles"]))


class MemberForm(SharedForm, PersonForm):
    pass


class NewMemberForm(PersonForm):
    username = forms.CharField(
        max_length=150,
        validators=[ASCIIUsernameValidator()],
        help_text="A new one, or theirs from another program or from single sign-on.",
        widget=forms.TextInput({"autocomplete": "off"}),
    )
    field_order = ["username", "name", "roles"]

    def clean_roles(self) -> list[Role]:
        if roles := super().clean_roles():
            return roles
        raise forms.ValidationError("Choose at least one role.")
