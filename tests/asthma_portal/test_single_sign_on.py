"""The whole OpenID Connect code flow, against a small provider on loopback."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from django.test import Client

from asthma_portal.administration import actions
from asthma_portal.programs.models import Role, User


class Provider(BaseHTTPRequestHandler):
    def do_GET(self):
        address, claims = self.server.address, self.server.claims
        if self.path.startswith("/authorization"):
            self.send_back(parse_qs(urlsplit(self.path).query))
            return
        endpoints = {
            f"{n}_endpoint": f"{address}/{n}" for n in ("authorization", "token", "userinfo")
        }
        discovery = {"issuer": address, "jwks_uri": f"{address}/keys", **endpoints}
        self.answer(claims if self.path == "/userinfo" else discovery)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        claims = {"iss": self.server.address, "aud": "portal", "exp": time.time() + 60}
        token = jwt.encode(claims | self.server.claims, "k" * 32)
        self.answer({"access_token": "token", "id_token": token})

    def send_back(self, asked):
        self.send_response(302)
        self.send_header("Location", f"{asked['redirect_uri'][0]}?code=c&state={asked['state'][0]}")
        self.end_headers()

    def answer(self, content):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())


@pytest.fixture
def provider(settings):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Provider)
    server.address = f"http://127.0.0.1:{server.server_port}"
    server.claims = {}
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    app = {"provider_id": "sso", "name": "single sign-on", "client_id": "portal", "secret": "s"}
    app["settings"] = {"server_url": server.address}
    settings.SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [app]}}
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def arrive_as(provider, db):
    def arrive(subject, username):
        """The name of the user whom this identity is signed in as, if any."""
        provider.claims = {"sub": subject, "preferred_username": username, "email": "a@example.org"}
        client = Client()
        assert "/accounts/oidc/sso/login/" in client.get("/accounts/login/").text
        state = parse_qs(urlsplit(client.get("/accounts/oidc/sso/login/").url).query)["state"]
        client.get("/accounts/oidc/sso/login/callback/", {"code": "c", "state": state})
        home = client.get("/?all")
        return home.context["user"].username if home.status_code == 200 else None

    return arrive


@pytest.fixture
def invited(program, admin):
    actions.add_member(program=program, username="new", name="", roles=[Role.CLINICIAN], by=admin)


def test_an_identity_claims_its_account_and_keeps_it_when_renamed(arrive_as, invited, settings):
    settings.REQUIRE_TOTP = True
    assert arrive_as("subject-1", "New") == "new"
    assert arrive_as("subject-1", "renamed") == "new"


def test_a_second_identity_with_the_same_name_is_refused(arrive_as, invited):
    arrive_as("subject-1", "new")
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


def test_a_provider_that_is_down_is_named_as_the_cause(provider, db):
    client = Client()
    state = parse_qs(urlsplit(client.get("/accounts/oidc/sso/login/").url).query)["state"]
    provider.shutdown()
    provider.server_close()
    for step in ("", "callback/"):
        response = client.get(f"/accounts/oidc/sso/login/{step}", {"code": "c", "state": state})
        assert (response.status_code, "did not answer" in response.text) == (503, True)
