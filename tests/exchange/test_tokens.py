"""Making tokens, and who is let in with one."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from asthma_portal import cli
from asthma_portal.audit.models import AuditEvent
from asthma_portal.errors import InputError
from asthma_portal.pages import submissions
from asthma_portal.pages.models import Submission
from asthma_portal.process import installation
from asthma_portal.programs.models import Program
from exchange.actions import make_token, revoke_token
from exchange.commands import api_token
from exchange.models import Interface, Token

PAGE = "/asthma/integrations/"
A_SECRET = r"portal_[0-9a-f]{64}"


def call(secret):
    return Client().get("/api/v1/tasks", headers={"Authorization": f"Bearer {secret}"})


def test_only_a_token_in_force_is_let_in(program, admin):
    tokens = {name: make_token(program=program, name=name, by=admin) for name in "abc"}
    good, expired, revoked = (secret for _, secret in tokens.values())
    Token.objects.filter(name="b").update(expires_at=timezone.now())
    for _ in range(2):
        revoke_token(token=tokens["c"][0], by=admin)

    assert call(good).status_code == 200
    refusals = {"": "Send a token", expired: "expired", revoked: "revoked", "né": "not known"}
    for secret, why in (refusals | {tokens["a"][0].digest: "not known"}).items():
        response = call(secret)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
        assert why in response.json()["detail"]
    assert AuditEvent.objects.filter(event="exchange.token_revoked").count() == 1


def test_interfaces_are_off_until_an_admin_turns_them_on(program, admin, client_for):
    assert not any(each.is_on(program) for each in Interface)
    _, secret = make_token(program=program, name="Registry", by=admin)
    assert [each.is_on(program) for each in Interface] == [True, True, False]
    client = client_for(admin)
    for on, status in (("false", 403), ("true", 200)):
        client.post(f"{PAGE}switch/", {"interface": "api", "on": on})
        assert call(secret).status_code == status
    assert client.post(f"{PAGE}switch/", {"interface": "fax"}).status_code == 400


def test_each_token_has_so_many_requests_a_minute(program, admin, settings, monkeypatch):
    settings.API_REQUESTS_PER_MINUTE, now = 2, datetime(2026, 1, 1, 8, 0, 45, tzinfo=UTC)
    monkeypatch.setattr(timezone, "now", lambda: now)
    busy, quiet = (make_token(program=program, name=name, by=admin)[1] for name in "ab")
    assert [call(busy).status_code for _ in range(3)] == [200, 200, 429]
    assert call(busy)["Retry-After"] == "15"
    assert call(quiet).status_code == 200
    now += timedelta(seconds=15)
    assert [call(busy).status_code for _ in range(3)] == [200, 200, 429]


def test_the_commands_last_word_is_the_token(admin, monkeypatch, capsys):
    def run(*arguments):
        api_token.run(cli.parser_for("api_token").parse_args(arguments))

    monkeypatch.setattr(installation, "open_existing", lambda: None)
    run("--name", "Registry")
    assert call(capsys.readouterr().out.split()[-1]).status_code == 200
    for bad in (["--name= "], ["--name=a\nb"], ["--name=a", "--days=0"], ["--name=a", "--user=x"]):
        with pytest.raises(InputError, match=bad[-1].partition("=")[0]):
            run(*bad)
    assert Token.objects.count() == 1


def test_a_double_post_shows_one_token_and_stores_it_nowhere(admin, client_for, monkeypatch):
    def claim_as_if_a_duplicate_waited(fingerprint, claim=submissions._claim):
        earlier = claim(fingerprint)
        Submission.objects.update(awaited=True)
        return earlier

    monkeypatch.setattr(submissions, "_claim", claim_as_if_a_duplicate_waited)
    client, form = client_for(admin), {"name": "R", "days": 30, "csrfmiddlewaretoken": "one"}
    [secret], again = (re.findall(A_SECRET, client.post(f"{PAGE}tokens/", form).text) for _ in "12")
    assert again == [secret]
    assert Token.objects.count() == Submission.objects.count() == 1
    stored = "".join(connection.connection.iterdump()).lower()
    assert secret not in stored
    assert secret.encode().hex() not in stored


def test_an_admin_makes_and_revokes_a_token(admin, page_for, check_axe):
    page = page_for(admin)
    page.goto(PAGE)
    page.get_by_label("Name", exact=True).first.fill(" ")
    page.get_by_role("button", name="Make a token").click()
    expect(page.get_by_text("This field is required")).to_be_visible()
    page.get_by_label("Name", exact=True).first.fill("Registry")
    page.get_by_role("button", name="Make a token").dblclick()
    secret = page.get_by_label("Copy the token for Registry").input_value()
    check_axe(page)
    assert call(secret).status_code == 200

    page.reload()
    assert secret not in page.content()
    page.get_by_role("button", name="Revoke Registry").click()
    expect(page.get_by_text("is revoked")).to_be_visible()
    assert (call(secret).status_code, Token.objects.count()) == (401, 1)
    page.get_by_role("link", name="API reference").click()
    expect(page.get_by_role("heading", name="GET /api/v1/worklist")).to_be_visible()
    check_axe(page)


@pytest.mark.parametrize("slug", ["api", "fhir", "cds-services"])
def test_a_program_that_took_a_slug_before_it_was_reserved_still_opens(
    slug, program, admin, client_for
):
    assert Client().get("/cds-services/").status_code == 401
    Program.objects.update(slug=slug)
    for page in ("", "integrations/", "results/effect/"):
        assert program.name in client_for(admin).get(f"/{slug}/{page}", follow=True).text
    machine = Client(headers={"Authorization": "Bearer unknown"})
    for address in ("/api/v1/worklist", "/fhir/RiskAssessment/", "/cds-services/"):
        assert machine.get(address).status_code == 401
    assert Client().get("/fhir/metadata").json()["resourceType"] == "CapabilityStatement"
