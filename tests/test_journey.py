"""Admin, clinician and care manager in Chromium, on a real server with real workers."""

import json
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect

from benchmarks.drivers.services import free_port
from tests import journey
from tests.fixtures.installations import Installation, next_address
from tests.fixtures.programs import PASSWORD

pytestmark = pytest.mark.untraced
MEMBERS = f"""
from asthma_portal.programs.models import Role
program = Program.objects.create(name="Asthma care", slug="asthma")
for name, role in zip(["admin", "clinician", "manager"], Role):
    user = User.objects.filter(username=name).first() or User(username=name)
    user.set_password({PASSWORD!r})
    user.save()
    program.memberships.create(user=user, role=role)
"""
SEND_TWO_MEGABYTES = "fetch('', {method: 'POST', body: new Uint8Array(2e6)}).then(r => r.status)"


def walk(portal, address, open_page, **options):
    portal.evaluate(MEMBERS)
    home = f"{address}asthma/"
    page = journey.walk(lambda: open_page(home, **options), home, PASSWORD)
    page.get_by_role("link", name="Back to the list").click()
    expect(page.locator("#places")).to_have_text("1 of 500 places taken")
    return page


def test_on_sqlite_with_the_built_in_broker(open_page, tmp_path):
    portal = Installation(tmp_path)
    with portal.started("serve", "--port", "0") as server:
        address = next_address(server)
        assert "/accounts/password/reset/" in next_address(server)
        walk(portal, address, open_page)
        assert json.load(urlopen(f"{address}health"))["status"] == "ok"


def test_on_postgresql_and_redis_behind_nginx(
    open_page, postgresql_url, redis_url, behind_nginx, tmp_path
):
    port = free_port()
    address = behind_nginx(port)
    portal = Installation(
        tmp_path / "data",
        DATABASE_URL=postgresql_url,
        CELERY_BROKER_URL=redis_url,
        FILES_DIR=str(tmp_path / "shared"),
        PORTAL_URL=address,
    )
    with portal.started("serve", f"--port={port}") as server:
        assert next_address(server) == address
        assert next_address(server).startswith(f"{address}accounts/password/reset/")
        page = walk(portal, address, open_page, ignore_https_errors=True)
        cookies = {cookie["name"]: cookie["secure"] for cookie in page.context.cookies()}
        assert cookies == {"csrftoken": True, "sessionid": True}
        assert "max-age=31536000" in page.reload().headers["strict-transport-security"]
        assert page.evaluate(SEND_TWO_MEGABYTES) == 403  # The portal's answer: nginx's is 413.
        assert page.goto(f"{address}health").json()["status"] == "ok"
