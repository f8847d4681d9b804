"""The admin's forms about the EHR."""

from django import forms

from asthma_portal.errors import InputError
from asthma_portal.pages.editing import SharedForm
from care.models import EhrSettings
from exchange.cds.keys import Jwk, read_key_set
from exchange.models.callers import LONGEST_NAME


class EhrSettingsForm(SharedForm, forms.ModelForm[EhrSettings]):
    class Meta:
        model = EhrSettings
        fields = ["mrn_system", "chart_link"]


class EhrForm(forms.Form):
    name = forms.CharField(
        label="Name of the EHR", max_length=LONGEST_NAME, help_text="The audit log shows it."
    )
    issuer = forms.CharField(
        max_length=500,
        help_text="The iss of its JWTs, exactly. Registering an issuer again replaces its keys.",
    )
    keys = forms.CharField(
        label="Public keys (JWKS)",
        max_length=50_000,
        help_text="Paste the JWK Set itself. The portal fetches no keys.",
        widget=forms.Textarea({"rows": 4, "spellcheck": "false"}),
    )

    def clean_keys(self) -> list[Jwk]:
        try:
            return read_key_set(self.cleaned_data["keys"])
        except InputError as error:
            raise forms.ValidationError(str(error)) from None
