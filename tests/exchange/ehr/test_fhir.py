"""RiskAssessments, as fhirclient and fhir.resources judge them."""

import json
from datetime import timedelta
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from django.test import Client
from django.utils import timezone
from fhirclient.models.riskassessment import RiskAssessment
from fhirclient.server import FHIRServer

from asthma_portal.audit.models import AuditEvent
from asthma_portal.cli import parser_for
from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program, Role
from care.actions.enrollments import record_death
from care.models import EhrSettings, Worklist
from cohorts.models import Cohort, Patient
from cohorts.records.options import BuildOptions
from exchange.actions import make_token, set_interface
from exchange.commands import export
from exchange.models import Interface
from tests.exchange.ehr.conftest import MRN
from tests.exchange.ehr.judging import answer, judged

RISKS = "/fhir/RiskAssessment"
FORM = "application/x-www-form-urlencoded"


def found(response):
    bundle = answer(response)
    entries = bundle.get("entry", [])
    assert bundle["total"] == len(entries)
    return [each["resource"]["subject"]["identifier"]["value"] for each in entries]


def exported(path, what="worklist"):
    export.run(parser_for("export").parse_args([what, "--out", str(path)]))
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_search_finds_only_whom_it_names(current, caller, member, monkeypatch, caplog):
    Patient.objects.filter(record_number="00003").update(record_number="a,b|c", fhir_id="")
    searches = {
        "patient=e00001": ["00001"],
        "patient=Patient/e00001&_count=5&_format=json": ["00001"],
        "subject=Patient/e00001": ["00001"],
        "subject:Patient=e00001": ["00001"],
        "patient.identifier=00001": ["00001"],
        f"patient.identifier={MRN}|00001": ["00001"],
        f"subject:identifier={MRN}|00001": ["00001"],
        "patient=e00001,e00002,nobody": ["00001", "00002"],
        "patient=e00001,e00002&patient.identifier=00002": ["00002"],
        r"patient.identifier=a\,b\|c": ["a,b|c"],
        "patient=e00001&patient=e00002": [],
        "patient=00001": [],
        "subject=Group/e00001": [],
        "patient=": [],
        "patient=%00": [],
        "patient.identifier=1": [],
        "patient.identifier=urn:ssn|00001": [],
        f"patient.identifier={MRN}|": [],
    }
    for query, expected in searches.items():
        assert sorted(found(caller.get(f"{RISKS}?{query}"))) == expected, query
        assert sorted(found(caller.post(f"{RISKS}/_search", query, FORM))) == expected, query
    assert found(caller.post(f"{RISKS}/_search?patient=e00001", "", FORM)) == ["00001"]
    many = "patient=" + "e00001," * 100
    for query in ("", "_count=5", "pateint=e00001", "patient:not=e00001", "patient=e1&x=1", many):
        answer(caller.get(f"{RISKS}?{query}"), 400)

    lines = AuditEvent.objects.filter(details__token="Warehouse")
    shown = Patient.objects.filter(record_number__in=["00001", "00002", "a,b|c"])
    assert {each.patient for each in lines} == {each.key for each in shown}
    assert "0000" not in caplog.text + str([each.details for each in lines])

    EhrSettings.objects.all().delete()
    by_system = f"{RISKS}?{urlencode({'patient.identifier': f'{MRN}|00001'})}"
    assert "No MRN system" in str(answer(caller.get(by_system), 400))
    monkeypatch.setattr(Cohort, "report", SimpleNamespace(options=BuildOptions(mrn_system=MRN)))
    assert found(caller.get(by_system)) == ["00001"]

    other = Program.objects.create(name="Other", slug="other")
    _, theirs = make_token(program=other, name="T", by=member("x", Role.ADMIN, program=other))
    outsider = Client(headers={"Authorization": f"Bearer {theirs}"})
    assert found(outsider.get(f"{RISKS}?patient.identifier=00001")) == []
    unanswerable = answer(outsider.get(f"{RISKS}?patient=e00001"))
    [warning] = unanswerable["entry"]
    assert (unanswerable["total"], warning["search"]["mode"]) == (0, "outcome")
    assert "no FHIR IDs" in warning["resource"]["issue"][0]["diagnostics"]
    answer(outsider.get(f"{RISKS}/{shown[0].key}"), 404)


def test_errors_are_operation_outcomes(program, admin, caller, settings):
    assert answer(Client().get("/fhir/metadata"))["fhirVersion"] == "4.0.1"
    refused = Client().get(f"{RISKS}?patient=1")
    assert answer(refused, 401)["issue"][0]["code"] == "login"
    assert refused["WWW-Authenticate"] == "Bearer"
    for path in ("/fhir/", "/fhir/Patient/1", f"{RISKS}/1"):
        answer(caller.get(path), 404)
    answer(caller.post(RISKS), 405)
    answer(caller.post(f"{RISKS}/_search", {"patient": "1"}, "application/json"), 415)
    settings.API_REQUESTS_PER_MINUTE = 1
    answer(max((caller.get(RISKS) for _ in range(3)), key=lambda each: each.status_code), 429)
    set_interface(program=program, interface=Interface.FHIR, on=False, by=admin)
    answer(caller.get(f"{RISKS}?patient=1"), 403)


def test_the_export_has_the_servers_resources(
    current, caller, entry_at, manager, tmp_path, monkeypatch
):
    monkeypatch.setattr("care.patients.reading.EXPLAINED_AT_ONCE", 300)
    record_death(entry=entry_at(2), by=manager)
    Patient.objects.filter(pk=entry_at(3).patient_id).update(fhir_id="")
    lines = [judged(each) for each in exported(tmp_path / "risks.ndjson")]
    living = current.entries.exclude(rank=2).select_related("patient").order_by("rank")
    assert [each["id"] for each in lines] == [str(each.patient.key) for each in living]
    percentages = [each["prediction"][0]["probabilityDecimal"] for each in lines]
    assert percentages == pytest.approx([100 * each.risk for each in living], abs=1e-4)
    assert AuditEvent.objects.get(event="care.exported").details["patients"] == 999
    for line in lines[::150]:
        assert answer(caller.get(f"{RISKS}/{line['id']}")) == line
    assert lines[0]["subject"]["reference"] == f"Patient/{living[0].patient.fhir_id}"
    identifier = {"system": MRN, "value": living[1].patient.record_number}
    assert lines[1]["subject"] == {"type": "Patient", "identifier": identifier}
    flags = [each["prediction"][0]["qualitativeRisk"]["coding"][0]["code"] for each in lines]
    assert flags == ["flagged"] * 99 + ["not-flagged"] * 900
    assert "These interventions are model-written" in str(lines[0]["note"])
    period = lines[0]["prediction"][0]["whenPeriod"]
    assert period["start"] == str(current.dated)
    assert period["end"][:7] == f"{current.dated.year + 1}-{current.dated:%m}"


def test_an_export_with_nothing_to_write_leaves_no_file(admin, tmp_path):
    with pytest.raises(InputError, match="no worklist"):
        exported(tmp_path / "risks.ndjson")
    with pytest.raises(InputError, match="must end in"):
        exported(tmp_path / "activity.ndjson", "activity")
    assert not list(tmp_path.iterdir())


def test_nothing_old_reads_as_a_current_risk(
    current, caller, card_of, entry_at, move, manager, next_year, refresh_with
):
    def read(entry, status=200):
        assert len(found(caller.get(RISKS, {"patient": entry.patient.fhir_id}))) == (status == 200)
        return answer(caller.get(f"{RISKS}/{entry.patient.key}"), status)

    def tags(resource):
        return [each["code"] for each in resource.get("meta", {}).get("tag", [])]

    dead, left, top = map(entry_at, (1, 2, 3))
    assert (tags(read(top)), read(top)["status"]) == ([], "final")
    move(left, "claim", "enroll")
    record_death(entry=dead, by=manager)
    read(dead, 404)
    assert card_of(dead) is None

    Worklist.objects.update(dated=timezone.localdate() - timedelta(15))
    assert tags(stale := read(top)) == ["stale-data"]
    assert "Stale data" in stale["prediction"][0]["outcome"]["text"]
    assert card_of(top)["summary"].startswith("Stale data, as of ")

    Worklist.objects.update(dated=timezone.localdate(), period="2025")
    assert tags(old := read(top)) == ["earlier-period"]
    assert "whenPeriod" not in old["prediction"][0]
    assert "latest values are from 2024" in card_of(top)["detail"]

    Worklist.objects.update(period=current.period, from_test_rows=True)
    assert (tags(row := read(top)), row["status"]) == (["test-row"], "preliminary")
    assert row["meta"]["security"][0]["code"] == "HTEST"
    assert card_of(top) is None

    Worklist.objects.update(from_test_rows=False, dated=current.dated - timedelta(900))
    refresh_with(next_year(lambda frame: frame[frame["patient_id"] != left.patient.record_number]))
    read(left, 404)
    assert card_of(left)["summary"].endswith("Enrolled in care management. No current risk")
    assert "%" not in card_of(left)["detail"]


def test_fhirclient_searches_the_live_server(
    live_server, transactional_db, current, secret, entry_at
):
    server, entry = FHIRServer(None, f"{live_server.url}/fhir/"), entry_at(1)
    server.session.headers["Authorization"] = f"Bearer {secret}"
    server.session.trust_env = False
    assert server.capabilityStatement.rest[0].resource[0].type == "RiskAssessment"
    number = f"{MRN}|{entry.patient.record_number}"
    for search in ({"patient": entry.patient.fhir_id}, {"patient.identifier": number}):
        [risk] = RiskAssessment.where(search).perform_resources_iter(server)
        assert risk.prediction[0].probabilityDecimal == pytest.approx(100 * entry.risk, abs=1e-4)
    assert RiskAssessment.read(risk.id, server).as_json() == risk.as_json()
