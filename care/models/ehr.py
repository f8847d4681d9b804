"""How a program's patients are known in the site's EHR."""

import re
from urllib.parse import quote

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models

from asthma_portal.programs.models import Program
from cohorts.models import Patient

PLACEHOLDER = re.compile(r"\{(id|fhir_id)\}")
ADDRESS = re.compile(r"([a-z][a-z\d+.-]*)://[^\s/?#{}\\]+[/?#]\S*", re.IGNORECASE | re.ASCII)
UNSAFE_SCHEME = re.compile(r".*script|data|blob|file|filesystem|about", re.IGNORECASE)


def validate_chart_link(pattern: str) -> None:
    """A patient's ID may choose neither the scheme nor the host."""
    address = ADDRESS.fullmatch(pattern)
    if address is None or UNSAFE_SCHEME.fullmatch(address[1]):
        raise ValidationError(
            "Give a whole address with no spaces, such as https://ehr.example.org/chart?mrn={id}."
        )
    rest, placeholders = PLACEHOLDER.subn("", pattern)
    if not placeholders or {"{", "}"} & set(rest):
        raise ValidationError("Put {id} or {fhir_id} where the patient goes, and no other braces.")


class EhrSettingsManager(models.Manager["EhrSettings"]):
    def of(self, program: Program) -> "EhrSettings":
        """Get the program's settings. They are blank and unsaved until an admin sets them."""
        return self.filter(program=program).first() or EhrSettings(program=program)


class EhrSettings(models.Model):
    program = models.OneToOneField(Program, models.PROTECT, related_name="+")
    mrn_system = models.CharField(
        "MRN system",
        max_length=255,
        blank=True,
        validators=[RegexValidator(r"^[A-Za-z][\w+.-]*:[^\s|]+\Z", "Give a URI with no spaces.")],
        help_text="The FHIR identifier system of the patient IDs in your data, such as "
        "urn:oid:1.2.3.4. Patients who have no FHIR ID here are matched by it.",
    )
    chart_link = models.CharField(
        "link to a chart",
        max_length=1000,
        blank=True,
        validators=[validate_chart_link],
        help_text="Such as https://ehr.example.org/chart?mrn={id}, where {id} is the patient's "
        "ID and {fhir_id} their FHIR ID. The patient page then has “Open the chart”.",
    )

    objects = EhrSettingsManager()

    class Meta:
        verbose_name = verbose_name_plural = "EHR settings"

    def __str__(self) -> str:
        return "EHR settings"

    def chart_of(self, patient: Patient) -> str:
        """The address of a patient's chart. Blank with no pattern, or no ID that it needs."""
        ids = {"id": patient.record_number, "fhir_id": patient.fhir_id}
        if not all(ids[name] for name in PLACEHOLDER.findall(self.chart_link)):
            return ""
        return PLACEHOLDER.sub(lambda found: quote(ids[found[1]], safe=""), self.chart_link)
