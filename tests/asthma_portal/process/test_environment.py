import re

import pytest

from asthma_portal.process.installation import checkout
from tests.fixtures.installations import Installation

SET_BY_COMPOSE = {"DATA_DIR", "FILES_DIR", "DATABASE_URL", "CELERY_BROKER_URL"}
SHOW = "from django.conf import settings as s; print(%s)"


def found(pattern, *files):
    text = "".join((checkout() / file).read_text() for file in files)
    return set(re.findall(pattern, text, re.MULTILINE))


def every_setting():
    return found(r'\benv\.\w+\(\s*"(\w+)"', "asthma_portal/settings.py") | {"DATA_DIR"}


def test_every_setting_is_documented_and_reaches_the_containers():
    cells = found(r"^\| (`[^|]+)\|", "docs/deployment.md", "docs/security.md")
    assert set(re.findall(r"`([A-Z_]+)`", " ".join(cells))) == every_setting()
    assert found(r"^    (\w+): \$\{\1:", "compose.yaml") == every_setting() - SET_BY_COMPOSE
    assert found(r"^    (\w+): ", "compose.yaml") >= SET_BY_COMPOSE


def test_empty_settings_are_unset_ones(tmp_path):
    portal = Installation(tmp_path, **dict.fromkeys(every_setting() - {"DATA_DIR"}, ""))
    shown = portal.evaluate(SHOW % "s.TIME_ZONE, s.SESSION_COOKIE_AGE, s.REQUIRE_TOTP")
    assert shown == "UTC 1800 False\n"


def test_a_setting_is_taken_as_typed(tmp_path):
    sign_on = {"OIDC_SERVER_URL": "https://sso.test", "OIDC_CLIENT_ID": "portal"}
    portal = Installation(tmp_path, SECRET_KEY="$HOME", OIDC_CLIENT_SECRET="$2a$b", **sign_on)
    assert portal.evaluate(SHOW % "s.SECRET_KEY, s.OIDC['secret']") == "$HOME $2a$b\n"


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("REQUIRE_TOTP", "ture", "REQUIRE_TOTP must be true or false"),
        ("IDLE_MINUTES", "0", "IDLE_MINUTES must be a number above 0"),
        ("JOB_LEASE_SECONDS", "a minute", "JOB_LEASE_SECONDS must be a number above 0"),
        ("WEB_PROCESSES", "1.5", "WEB_PROCESSES must be a whole number above 0"),
        ("TIME_ZONE", "Mountain", "TIME_ZONE must be a time zone"),
        ("PORTAL_URL", "portal.test", "PORTAL_URL must be an address"),
        ("DATABASE_URL", "portal", "DATABASE_URL must be of the form"),
        ("OIDC_SERVER_URL", "https://sso.test", "OIDC_CLIENT_ID must be set"),
    ],
)
def test_a_mistaken_setting_is_named(name, value, message, tmp_path):
    with pytest.raises(RuntimeError, match=f"^Error: {message}"):
        Installation(tmp_path, **{name: value}).run("check_files")
