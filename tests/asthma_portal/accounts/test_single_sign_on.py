"""The whole OpenID Connect code flow, against oidc-provider-mock on loopback."""

from urllib.parse import parse_qs, urlsplit

import pytest
import requests
from django.test import Client
from playwright.sync_api import expect

from asthma_portal.administration import actions
from asthma_portal.programs.models import Role, User
from benchmarks.drivers.services import free_port
from tests.fixtures.identity_provider import (
    LOGIN,
    authorize,
    register,
    running_provider,
    stay_offline,
    use_provider,
)
from tests.fixtures.installations import Installation, next_address

INVITE = """
from asthma_portal.administration import actions
by = actions.first_admin()
program = Program(name="Asthma care", slug="asthma")
actions.create_program(program=program, by=by)
actions.add_member(program=program, username="new", name="", roles=["care_manager"], by=by)
"""


@pytest.fixture
def registration(provider, settings):
    return use_provider(provider, settings)


def callback_for(client, **answer):
    """Where the provider sends a user who gives this answer to its form."""
    sent = requests.post(client.get(LOGIN).url, answer, allow_redirects=False)
    return sent.headers["Location"]


def signed_in_as(client):
    home = client.get("/?all")
    return home.context["user"].username if home.status_code == 200 else None


@pytest.fixture
def arrive_as(provider, registration, db):
    def arrive(subject, username):
        """The name of the user whom this identity is signed in as, if any."""
        claims = {"preferred_username": username, "email": "a@example.org"}
        requests.put(f"{provider}/users/{subject}", json=claims).raise_for_status()
        client = Client()
        answer = client.get(callback_for(client, sub=subject))
        assert answer.status_code in (302, 403), "The provider did not confirm the identity."
        return signed_in_as(client)

    return arrive


@pytest.fixture
def invited(program, admin):
    actions.add_member(program=program, username="new", name="", roles=[Role.CLINICIAN], by=admin)


def test_an_identity_claims_its_account_and_keeps_it_when_renamed(arrive_as, invited, settings):
    settings.REQUIRE_TOTP = True
    assert arrive_as("subject-1", "New") == "new"
    assert arrive_as("subject-1", "renamed") == "new"


def test_a_second_identity_with_the_same_name_is_refused(arrive_as, invited):
    assert arrive_as("subject-1", "new") == "new"
    assert arrive_as("subject-2", "new") is None


def test_an_identity_never_takes_an_account_that_has_a_password(arrive_as, admin):
    assert arrive_as("subject-1", "admin") is None


def test_an_identity_never_takes_the_first_admins_account(arrive_as):
    assert arrive_as("subject-1", actions.first_admin().username) is None


def test_a_stranger_gets_no_account(arrive_as):
    assert arrive_as("subject-1", "stranger") is None
    assert not User.objects.exists()


def test_a_user_without_a_password_is_told_where_to_change_it(invited, client_for):
    client = client_for(User.objects.named("new"))
    assert "You use single sign-on" in client.get("/accounts/password/change/", follow=True).text


def test_a_wrong_client_secret_signs_nobody_in(arrive_as, invited, registration):
    assert arrive_as("subject-1", "new") == "new"
    registration["secret"], client = "mistyped", Client()
    assert "did not confirm" in client.get(callback_for(client, sub="subject-1")).text
    assert signed_in_as(client) is None


def test_an_answer_for_one_browser_signs_no_other_in(arrive_as, invited):
    assert arrive_as("subject-1", "new") == "new"
    other = Client()
    other.get(callback_for(Client(), sub="subject-1"))
    assert signed_in_as(other) is None


def test_a_user_who_declines_is_not_signed_in(registration, db):
    client = Client()
    assert "did not confirm" in client.get(callback_for(client, action="deny")).text
    assert signed_in_as(client) is None


def test_a_provider_that_is_down_is_named_as_the_cause(settings, db):
    client = Client()
    with running_provider() as provider:
        use_provider(provider, settings)
        state = parse_qs(urlsplit(client.get(LOGIN).url).query)["state"]
    for step in ("", "callback/"):
        response = client.get(f"{LOGIN}{step}", {"code": "c", "state": state})
        assert (response.status_code, "did not answer" in response.text) == (503, True)


@pytest.mark.untraced
def test_a_server_with_the_documented_settings_signs_a_member_in(provider, open_page, tmp_path):
    port = free_port()
    address = f"http://127.0.0.1:{port}"
    client_id, secret = register(provider, address)
    requests.put(f"{provider}/users/subject-9", json={"nickname": "new"}).raise_for_status()
    portal = Installation(
        tmp_path,
        OIDC_SERVER_URL=provider,
        OIDC_CLIENT_ID=client_id,
        OIDC_CLIENT_SECRET=secret,
        OIDC_USERNAME_CLAIM="nickname",
    )
    with portal.started("serve", f"--port={port}", "--no-workers") as server:
        next_address(server)
        portal.evaluate(INVITE)
        page = open_page(address)
        stay_offline(page)
        page.goto("/asthma/worklist/")
        page.get_by_role("link", name="single sign-on").click()
        authorize(page, "subject-9")
        expect(page).to_have_url(f"{address}/asthma/worklist/")
