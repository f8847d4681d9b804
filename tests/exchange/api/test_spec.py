"""The API keeps to its spec, and answers whatever is sent with JSON that names the cause."""

import re
import subprocess
import sys
from uuid import uuid4

import pytest
from django.test import Client

from asthma_portal.files.models import DamagedFile
from care.models import Activity, Worklist
from tests.care.building.test_events import record

pytestmark = pytest.mark.untraced
REFERRALS = f"/api/v1/patients/{uuid4()}/referrals"
SCHEMATHESIS = """
[[operations]]
include-path-regex = "key"
parameters = {{ key = {{ dictionary = "keys", probability = 0.7 }} }}

[dictionaries.keys]
values = {keys}
"""


def test_schemathesis_finds_nothing(live_server, secret, feed, entry_at, move, tmp_path):
    feed()
    move(entry_at(1), "claim", "enroll", interventions=["A visit"])
    feed(record(entry_at(1), "ed_visit", 3), record(entry_at(2), "death", 3))
    keys = [str(entry_at(rank).patient.key) for rank in (1, 2, 3, 4, 5, 900)]
    (tmp_path / "schemathesis.toml").write_text(SCHEMATHESIS.format(keys=keys))
    command = [sys.executable, "-m", "schemathesis.cli", "run", "--seed=1", "--checks=all"]
    command += [
        f"{live_server.url}/api/v1/openapi.json",
        f"--header=Authorization: Bearer {secret}",
    ]
    command += ["--max-examples=10", "--generation-database=none"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 8" in done.stdout
    assert Activity.objects.filter(kind="referral").exists(), done.stdout


def test_bad_requests_are_told_why(api, subtests):
    queries = {
        "worklist?cursor=nonsense": "cursor",
        f"worklist?cursor=worklist.{10**30}.0": "cursor",
        "worklist?limit=5001": "limit",
        "worklist?flagged=true": "takes cursor, limit, only",
        "tasks?limit=1&limit=2": "only once",
        "patients?patient_id=a%00": "patient_id",
        "patients": "patient_id",
        "changes?since=2026-01-31": "with its zone",
        "events?since=2026-02-31T00:00:00Z": "day is out of range",
    }
    bodies = {
        '{"note": "a\\u0000"}': "note",
        '{"note": "\\ud800"}': "note",
        '{"note": " "}': "note",
        f'{{"note": "{"a" * 5001}"}}': "5000",
        "{": "not JSON",
        "[" * 100_000: "not JSON",
        b"\xff\xfe\xff": "not JSON",
    }
    cases = [
        *((api.get(f"/api/v1/{query}"), 400, cause) for query, cause in queries.items()),
        *(
            (api.post(REFERRALS, body, "application/json"), 400, why)
            for body, why in bodies.items()
        ),
        (api.post(REFERRALS, "a" * 2**21, "application/json"), 413, "at most"),
        (api.get("/api/v1/patients/007"), 404, "nothing at this address"),
        (api.get("/api/v1/worklist", headers={"Host": "else.where"}), 400, "cannot be read"),
        (api.delete("/api/v1/worklist"), 405, "GET"),
    ]
    for response, status, cause in cases:
        with subtests.test(cause):
            assert response.status_code == status
            assert response.json().keys() == {"status", "detail"}
            assert cause in response.json()["detail"]
    assert api.get("/api/v1/changes?since=2026-01-31T08:00:00+01:00").status_code == 200


@pytest.mark.parametrize(("fault", "status"), [(KeyError, 500), (DamagedFile, 503)])
def test_a_fault_is_logged_without_the_query(api, monkeypatch, caplog, fault, status):
    def fail(*arguments):
        raise fault("a file")

    monkeypatch.setattr(type(Worklist.objects), "live", fail)
    assert api.ask("worklist", status, limit=4321)["status"] == status
    assert "A request under /api/v1/ failed" in caplog.text
    assert "4321" not in caplog.text


def test_the_reference_has_the_whole_spec_and_nothing_from_outside(db):
    spec, page = Client().get("/api/v1/openapi.json").json(), Client().get("/api/v1/").text
    assert all(f"<code>{path}</code>" in page for path in spec["paths"])
    assert set(re.findall(r'href="#(\w+)"', page)) <= set(re.findall(r' id="(\w+)"', page))
    assert not re.search(r'(src|href)="(\w+:)?//', page)
