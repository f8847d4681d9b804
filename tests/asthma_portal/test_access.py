"""Every route, with every role. Each app decides its routes in its tests' routes.py."""

from importlib import import_module
from pathlib import Path
from uuid import uuid4

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.urls.converters import IntConverter, UUIDConverter

from asthma_portal.programs.models import Program, Role
from tests.asthma_portal.routes import PUBLIC, SIGNED_IN, SUPERUSER
from tests.exchange.routes import BEARER, DESCRIPTIONS

TESTS = Path(__file__).parents[1]
ROLES = {
    route: roles
    for file in TESTS.rglob("routes.py")
    for route, roles in import_module(
        ".".join(file.relative_to(TESTS.parent).with_suffix("").parts)
    ).ROLES.items()
}


def routes(patterns=None, namespace="", converters=None):
    """Each route's name, with the converters of all its arguments."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        own = {name: entry.pattern.converters.get(name) for name in entry.pattern.regex.groupindex}
        own |= converters or {}
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from routes(entry.url_patterns, inner, own)
        else:
            yield f"{namespace}{entry.name}", own


def addresses(names):
    """Addresses in the program `asthma` of things that do not exist."""
    made_up = {IntConverter.regex: 987654, UUIDConverter.regex: uuid4()}
    for name, converters in routes():
        if name in names:
            patterns = {key: kind and kind.regex for key, kind in converters.items()}
            arguments = {key: made_up.get(each, "asthma") for key, each in patterns.items()}
            yield name, reverse(name, kwargs=arguments)


def statuses(client, address):
    return {client.get(address).status_code, client.post(address).status_code}


def test_every_route_has_an_access_decision():
    decided = {*ROLES, *SUPERUSER, *SIGNED_IN, *PUBLIC, *BEARER, *DESCRIPTIONS}
    assert {name for name, _ in routes()} == decided


@pytest.mark.parametrize("role", Role)
def test_a_role_opens_its_routes_and_no_others(role, member, client_for):
    client = client_for(member("someone", role))
    for name, address in addresses(ROLES):
        if role in ROLES[name]:
            assert client.get(address).status_code in (200, 302, 400, 404, 405), name
        else:
            assert statuses(client, address) == {403}, name


def test_a_program_does_not_exist_for_other_programs_members(member, client_for):
    outsider = member("outsider", *Role, program=Program.objects.create(name="B", slug="b"))
    outsider.is_superuser = True
    outsider.save()
    client = client_for(outsider)
    for name, address in addresses(ROLES):
        assert statuses(client, address) == {404}, name


def test_visitors_are_sent_to_sign_in(program):
    for name, address in addresses({*ROLES, *SUPERUSER, *SIGNED_IN}):
        for response in (Client().get(address), Client().post(address)):
            assert response.get("Location", "").startswith("/accounts/login/"), name


def test_a_session_opens_no_machine_route(member, client_for):
    client = client_for(member("someone", *Role))
    for name, address in addresses(BEARER):
        assert statuses(client, address) - {405} == {401}, name
        assert not client.get(address).cookies, name


def test_only_a_superuser_creates_programs(member, client_for):
    client = client_for(member("someone", *Role))
    for name, address in addresses(SUPERUSER):
        assert statuses(client, address) == {403}, name


def test_no_response_may_be_stored_or_run_inline_code(member, client_for):
    client = client_for(member("someone", *Role))
    for name, address in addresses({*ROLES, *PUBLIC, *BEARER, *DESCRIPTIONS}):
        headers = client.get(address).headers
        assert "no-store" in headers["Cache-Control"], name
        assert "default-src 'self'" in headers["Content-Security-Policy"], name
        assert "unsafe" not in headers["Content-Security-Policy"], name
