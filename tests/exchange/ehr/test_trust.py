"""Which keys an admin can register, and which JWTs get in."""

import hmac
import json
import time
from datetime import timedelta

import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ed25519, rsa
from django.test import Client
from django.utils import timezone
from jwt.algorithms import ECAlgorithm, OKPAlgorithm, RSAAlgorithm
from jwt.utils import base64url_encode

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program, Role
from benchmarks.drivers.stand_in_ehr import StandInEhr, patient_view
from exchange.actions import set_interface
from exchange.cds.actions import forget_old_calls
from exchange.cds.keys import read_key_set
from exchange.models import Ehr, Interface, UsedJwt
from tests.exchange.ehr.conftest import SERVICE

PAGE = "/asthma/integrations/ehr/"
URL = "http://testserver/cds-services"


def discover(headers):
    return Client().get("/cds-services", headers=headers)


def bearing(token):
    return {"Authorization": f"Bearer {token}"}


def signed_with_the_public_key(ehr):
    """PyJWT will not make this one."""
    pem = ehr.key.public_key().public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    parts = ({"alg": "HS384", "typ": "JWT", "kid": "first"}, ehr.claims(URL))
    body = b".".join(base64url_encode(json.dumps(each).encode()) for each in parts)
    return (body + b"." + base64url_encode(hmac.digest(pem, body, "sha384"))).decode()


@pytest.mark.parametrize("algorithm", ["ES384", "RS384"])
def test_only_a_fresh_jwt_for_this_address_gets_in(algorithm, program, admin):
    ehr, stranger, now = StandInEhr(algorithm), StandInEhr(algorithm), int(time.time())
    assert discover(ehr.headers(URL)).status_code == 401
    ehr.register(program, admin)
    used = ehr.headers(URL, aud=[URL])
    [service] = discover(used).json()["services"]
    assert (service["hook"], service["id"]) == ("patient-view", "asthma")
    own_key = {"kid": "first", "jwk": stranger.jwk, "jku": "https://keys.invalid/"}
    other_kind = StandInEhr("RS384" if algorithm == "ES384" else "ES384")
    refused = {
        "missing": {},
        "no JWT": bearing("portal_123"),
        "replayed": used,
        "unsigned": bearing(jwt.encode(ehr.claims(URL), None, "none", {"kid": "first"})),
        "HMAC": bearing(signed_with_the_public_key(ehr)),
        "another key": stranger.headers(URL),
        "another kind of key": other_kind.headers(URL),
        "its own key": bearing(jwt.encode(ehr.claims(URL), stranger.key, algorithm, own_key)),
        "another kid": bearing(jwt.encode(ehr.claims(URL), ehr.key, algorithm, {"kid": "x"})),
        "another issuer": ehr.headers(URL, iss="https://other.example.org"),
        "another audience": ehr.headers("https://other.example.org/cds-services"),
        "another address": ehr.headers(f"{URL}/asthma"),
        "expired": ehr.headers(URL, iat=now - 300, exp=now - 11),
        "not yet issued": ehr.headers(URL, iat=now + 200),
        "endless": ehr.headers(URL, exp=10**30),
        "an infinite exp": ehr.headers(URL, exp=float("inf")),
        "a list for exp": ehr.headers(URL, exp=[1]),
        "a number for jti": ehr.headers(URL, jti=1),
        **{f"no {name}": ehr.headers(URL, **{name: None}) for name in ehr.claims(URL)},
    }
    assert {name: discover(sent).status_code for name, sent in refused.items()} == dict.fromkeys(
        refused, 401
    )
    assert f"aud must be {URL}" in discover(refused["another audience"]).text
    forget_old_calls()
    assert discover(used).status_code == 401
    UsedJwt.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    forget_old_calls()
    assert not UsedJwt.objects.exists()


def test_each_program_trusts_its_own_ehrs(ehr, post, program, admin, member):
    other = Program.objects.create(name="Other", slug="other")
    their_admin, theirs = member("x", Role.ADMIN, program=other), StandInEhr()
    theirs.register(other, their_admin)

    def services(caller):
        return sorted(each["id"] for each in discover(caller.headers(URL)).json()["services"])

    assert (services(ehr), services(theirs)) == (["asthma"], ["other"])
    assert post(patient_view("1"), "/cds-services/other").status_code == 401
    ehr.register(other, their_admin)
    assert services(ehr) == ["asthma", "other"]
    assert discover(theirs.headers(URL)).status_code == 401
    set_interface(program=program, interface=Interface.CDS, on=False, by=admin)
    ehr.register(program, admin)
    assert services(ehr) == ["other"]
    for path in (SERVICE, f"{SERVICE}/feedback"):
        assert post(patient_view("1"), path).status_code == 403
    set_interface(program=other, interface=Interface.CDS, on=False, by=their_admin)
    assert discover(ehr.headers(URL)).status_code == 403


def test_behind_the_proxy_the_audience_is_under_the_portals_address(ehr, settings):
    settings.SECURE_SSL_REDIRECT = True
    for audience, status in [("https://localhost", 200), ("https://testserver", 401)]:
        headers = ehr.headers(f"{audience}/cds-services")
        assert Client().get("/cds-services", headers=headers, secure=True).status_code == status


def test_only_public_signing_keys_can_be_registered():
    ehr = StandInEhr()
    key, named = ehr.jwk, {"kid": "k"}
    weak = RSAAlgorithm.to_jwk(rsa.generate_private_key(65537, 1024).public_key(), as_dict=True)
    edwards = OKPAlgorithm.to_jwk(ed25519.Ed25519PrivateKey.generate().public_key(), as_dict=True)
    assert read_key_set(json.dumps({"keys": [key, weak | {"use": "enc"}]})) == [key]
    for keys, why in [
        ([], "at least one"),
        ([key, key], "different kid"),
        ([1], "not a JWK Set"),
        ([ECAlgorithm.to_jwk(ehr.key, as_dict=True) | named], "private"),
        ([{"kty": "oct", "k": "c2VjcmV0"} | named], "shared"),
        ([key | {"kid": None}], "needs a kid"),
        ([key | {"x": "AAAA"}], "damaged"),
        ([key | {"alg": "HS256"}], "damaged"),
        ([key | {"alg": "none"}], "damaged"),
        ([key | {"alg": ["ES384"]}], "damaged"),
        ([weak | named], "2048 bits"),
        ([edwards | named], "must be EC"),
    ]:
        with pytest.raises(InputError, match=why):
            read_key_set(json.dumps({"keys": keys}))
    for text in ("https://ehr.example.org/jwks", json.dumps(key), "[]", "[" * 40_000):
        with pytest.raises(InputError, match="not a JWK Set"):
            read_key_set(text)


def test_an_admin_registers_an_ehr_and_removes_it(admin, client_for):
    client, ehr = client_for(admin), StandInEhr()
    form = {"verb": "register", "name": "Main EHR", "issuer": ehr.issuer}
    assert "not a JWK Set" in client.post(PAGE, form | {"keys": "x"}).text
    assert not Interface.CDS.is_on(admin.memberships.get().program)
    page = client.post(PAGE, form | {"keys": json.dumps({"keys": [ehr.jwk]})}, follow=True)
    assert "first (EC)" in page.text
    assert discover(ehr.headers(URL)).status_code == 200
    client.post(f"{PAGE}{Ehr.objects.get().pk}/remove/")
    assert discover(ehr.headers(URL)).status_code == 401
