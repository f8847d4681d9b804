"""The snapshot on the patient's page."""

from django.urls import reverse

from asthma_portal.files.models import DamagedFile
from cohorts.models import Cohort


def test_the_page_opens_with_it_and_outlasts_damaged_records(full_program, client_for, monkeypatch):
    made = full_program("asthma")
    client = client_for(made.user)
    address = reverse("care:patient", args=["asthma", made.entry.patient.key])
    assert "Last ED visit</dt>" in client.get(address).text

    def damaged(cohort):
        raise DamagedFile("The records are damaged.")

    monkeypatch.setattr(Cohort, "record_file", damaged)
    page = client.get(address)
    assert page.status_code == 200
    assert "Last ED visit</dt>" not in page.text


def test_with_claims_it_says_on_which_day_its_values_stop(full_program, client_for, monkeypatch):
    made = full_program("asthma")
    client = client_for(made.user)
    address = reverse("care:patient", args=["asthma", made.entry.patient.key])
    said = f"stop on <strong>{made.entry.worklist.as_of}</strong>"
    assert said not in client.get(address).text
    monkeypatch.setattr(Cohort, "run_out_days", 90)
    assert said in client.get(address).text
