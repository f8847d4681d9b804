"""Admin, clinician and care manager in Chromium, on a real server with real workers."""

import json
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from tests import journey
from tests.fixtures.installations import Installation, next_address
from tests.fixtures.programs import PASSWORD

MEMBERS = f"""
from asthma_portal.programs.models import Role
program = Program.objects.create(name="Asthma care", slug="asthma")
for name, role in zip(["admin", "clinician", "manager"], Role):
    user = User.objects.filter(username=name).first() or User(username=name)
    user.set_password({PASSWORD!r})
    user.save()
    program.memberships.create(user=user, role=role)
"""


@pytest.fixture(params=["SQLite and the built-in broker", "PostgreSQL and Redis"])
def portal(request, tmp_path):
    if request.param.startswith("SQLite"):
        return Installation(tmp_path)
    database, broker = map(request.getfixturevalue, ["postgresql_url", "redis_url"])
    files = str(tmp_path / "shared")
    return Installation(tmp_path, DATABASE_URL=database, CELERY_BROKER_URL=broker, FILES_DIR=files)


def test_from_a_table_to_an_enrolled_patient(portal, open_page):
    with portal.started("serve", "--port", "0") as server:
        address = next_address(server)
        assert "/accounts/password/reset/" in next_address(server)
        portal.evaluate(MEMBERS)
        home = f"{address}asthma/"
        page = journey.walk(lambda: open_page(home), home, PASSWORD)
        page.get_by_role("link", name="Back to the list").click()
        expect(page.locator("#places")).to_have_text("1 of 500 places taken")
        assert json.load(urlopen(f"{address}health"))["status"] == "ok"
