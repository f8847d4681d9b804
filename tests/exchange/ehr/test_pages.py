"""The link back to the chart, and the preview of a card."""

import html

import pytest
from django.core.exceptions import ValidationError

from asthma_portal.audit.models import AuditEvent
from care.models import EhrSettings, Worklist
from care.models.ehr import validate_chart_link
from cohorts.models import Patient

PAGE = "/asthma/integrations/ehr/"


@pytest.mark.parametrize(
    "pattern",
    [
        "javascript:alert({id})",
        "JavaScript://x/%0aalert({id})",
        "java\tscript://x/{id}",
        "vbscript://x/{id}",
        "data://x/,{id}",
        "{id}",
        "/chart/{id}",
        "https://{id}/chart",
        "https://ehr.example.org{id}",
        "https://ehr.example.org/chart",
        "https://ehr.example.org/{id}/{name}",
        "https://ehr.example.org/{id.__class__}",
    ],
)
def test_an_unsafe_or_mistaken_pattern_is_refused(pattern):
    with pytest.raises(ValidationError):
        validate_chart_link(pattern)


def test_ids_are_escaped_in_the_link():
    settings = EhrSettings(chart_link="ehr-app://chart/{fhir_id}?mrn={id}")
    validate_chart_link(settings.chart_link)
    patient = Patient(record_number='a&b/"{fhir_id}', fhir_id="e1")
    assert settings.chart_of(patient) == "ehr-app://chart/e1?mrn=a%26b%2F%22%7Bfhir_id%7D"
    assert settings.chart_of(Patient(record_number="1")) == ""


def test_the_link_and_the_preview(current, entry_at, card_of, admin, manager, client_for):
    entry, reader, setter = entry_at(1), client_for(manager), client_for(admin)
    address, number = f"/asthma/worklist/{entry.patient.key}/", entry.patient.record_number
    assert "Open the chart" not in reader.get(address).text
    assert "whole address" in setter.post(PAGE, {"verb": "save", "chart_link": "x:{id}"}).text
    setter.post(PAGE, {"verb": "save", "chart_link": "https://ehr.example.org/?a=1&mrn={id}"})
    assert f'href="https://ehr.example.org/?a=1&amp;mrn={number}"' in reader.get(address).text

    real = card_of(entry)
    del real["uuid"]
    own = reader.get(f"{address}ehr-card/")
    assert own.context["card"] == real
    assert real["summary"] in html.unescape(own.text)
    assert "<strong>Why flagged:</strong>" in own.text
    assert entry.name in own.text
    Worklist.objects.update(from_test_rows=True)
    assert "shows test rows" in reader.get(f"{address}ehr-card/").text


def test_the_sample_card_is_of_nobody(request, admin, client_for):
    def sample():
        page = client_for(admin).get(f"{PAGE}card/")
        assert "made up" in page.text
        return page.context["card"]["detail"]

    with_no_patients = sample()
    assert "2 or more ED visits" in with_no_patients
    request.getfixturevalue("current")
    assert sample() == with_no_patients
    assert not AuditEvent.objects.exclude(patient=None)
