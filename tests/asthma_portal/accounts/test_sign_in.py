import time
from datetime import timedelta

import pytest
from allauth.mfa.totp.internal import auth as totp
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone

from asthma_portal.accounts.events import AccountEvent
from asthma_portal.administration import actions
from asthma_portal.audit.models import AuditEvent
from tests.fixtures.programs import PASSWORD


def sign_in(username, password=PASSWORD, address="127.0.0.1"):
    client = Client(REMOTE_ADDR=address)
    client.post("/accounts/login/", {"login": username, "password": password})
    return client


def is_in(client):
    return client.get("/?all").status_code == 200


def code_for(secret):
    return totp.format_hotp_value(totp.hotp_value(secret, int(time.time()) // 30))


def test_five_wrong_passwords_lock_the_account_from_any_address(admin):
    for attempt in range(5):
        sign_in("Admin", "wrong", address=f"127.0.0.{attempt + 2}")
    assert not is_in(sign_in("admin"))


def labels():
    return list(AuditEvent.objects.reverse().values_list("label", flat=True))


def test_a_lockout_is_logged_once_and_a_reset_lifts_it(admin):
    for _ in range(7):
        sign_in("Admin", "wrong")
    assert labels() == ["Gave a wrong password"] * 5 + [AccountEvent.LOCKED_OUT.label]
    actions.reset_sign_in_from_server(user=admin)
    admin.set_password(PASSWORD)
    admin.save()
    assert is_in(sign_in("admin"))


def test_wrong_codes_are_logged_and_a_reset_lifts_their_lockout(admin, clinician, program):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(clinician, secret)
    client = sign_in("clinician")
    for _ in range(7):
        client.post("/accounts/2fa/authenticate/", {"code": "12345"})
    assert labels() == [AccountEvent.WRONG_CODE.label] * 5 + [AccountEvent.LOCKED_OUT.label]

    actions.reset_sign_in(program=program, user=clinician, by=admin)
    clinician.set_password(PASSWORD)
    clinician.save()
    totp.TOTP.activate(clinician, secret)
    client = sign_in("clinician")
    client.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert is_in(client)


def test_failures_at_a_shared_address_lock_nobody_else(admin):
    for attempt in range(40):
        sign_in(f"guess{attempt}", "wrong")
    assert is_in(sign_in("ADMIN"))


def test_sign_ins_are_audited_but_unknown_names_are_not(admin):
    sign_in("my password by mistake", "wrong")
    sign_in("admin", "wrong")
    sign_in("admin").post("/accounts/logout/")
    assert labels() == ["Gave a wrong password", "Signed in", "Signed out"]


@pytest.mark.parametrize(("headers", "renewed"), [({}, True), ({"X-Polling": "true"}, False)])
def test_an_action_extends_the_session_and_polling_does_not(admin, client_for, headers, renewed):
    client, soon = client_for(admin), timezone.now() + timedelta(minutes=1)
    Session.objects.update(expire_date=soon)
    client.get("/accounts/session/", headers=headers)
    left = Session.objects.get().expire_date - timezone.now()
    assert round(left / timedelta(minutes=1)) == (30 if renewed else 1)


def test_an_open_page_goes_to_sign_in_when_its_session_ends(admin, client_for):
    client = client_for(admin)
    Session.objects.update(expire_date=timezone.now())
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/asthma/jobs/"}
    response = client.get("/accounts/session/", headers=headers)
    assert response["HX-Redirect"] == "/accounts/login/?next=/asthma/jobs/"


def test_with_totp_a_password_is_not_enough(admin):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(admin, secret)
    client = sign_in("admin")
    client.post("/accounts/2fa/authenticate/", {"code": "12345"})
    assert not is_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert is_in(client)


@pytest.mark.django_db(transaction=True)
def test_required_totp_keeps_a_user_out_until_it_is_set_up(admin, settings):
    settings.REQUIRE_TOTP = True
    client = sign_in("admin")
    client.post("/accounts/reauthenticate/", {"password": PASSWORD})
    secret = client.get("/asthma/members/", follow=True).context["form"].secret
    assert not is_in(client)
    client.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)})
    assert is_in(client)
    assert AuditEvent.objects.filter(label="Turned on two-factor authentication").exists()


def test_nobody_can_sign_up(db):
    assert Client().get("/accounts/signup/").status_code == 404
