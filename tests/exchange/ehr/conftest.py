import pytest
from django.test import Client
from django.utils import timezone

from benchmarks.drivers.stand_in_ehr import StandInEhr, patient_view
from care.models import EhrSettings, Worklist
from cohorts.models import Patient
from exchange.actions import make_token
from tests.care.conftest import entry_at, move, next_year, refresh_with, worklist  # noqa: F401
from tests.care.worklist.conftest import checked  # noqa: F401

MRN = "urn:oid:1.2.3"
SERVICE = "/cds-services/asthma"


@pytest.fixture
def current(checked):  # noqa: F811
    """Today's worklist, with checks. Patient 00012 has the FHIR ID e00012, and so on."""
    program = checked.program
    Worklist.objects.update(dated=timezone.localdate())
    Patient.objects.set_fhir_ids(program, {id: f"e{id}" for id in Patient.objects.keys(program)})
    EhrSettings.objects.create(program=program, mrn_system=MRN)
    return Worklist.objects.live(program)


@pytest.fixture
def secret(program, admin):
    return make_token(program=program, name="Warehouse", by=admin)[1]


@pytest.fixture
def caller(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def ehr(program, admin):
    stand_in = StandInEhr()
    stand_in.register(program, admin)
    return stand_in


@pytest.fixture
def post(ehr):
    """post(body) is a signed call of the service."""

    def send(body, path=SERVICE):
        headers = ehr.headers(f"http://testserver{path}")
        return Client().post(path, body, "application/json", headers=headers)

    return send


@pytest.fixture
def card_of(post):
    """card_of(entry) is that patient's card, or None."""

    def ask(entry):
        cards = post(patient_view(entry.patient.fhir_id)).json()["cards"]
        assert len(cards) <= 1
        return next(iter(cards), None)

    return ask
