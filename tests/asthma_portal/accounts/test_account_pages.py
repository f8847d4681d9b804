"""A first admin's first minutes in Chromium, with axe on every page on the way."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from asthma_portal.accounts.invitations import invitation_path
from asthma_portal.administration.actions import first_admin
from asthma_portal.jobs.actions import enqueue
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import User
from tests.asthma_portal.accounts.test_sign_in import code_for
from tests.fixtures.programs import PASSWORD


@pytest.fixture
def press(check_axe):
    """Click a button or a link, and check the page that it leads to."""

    def click(page, name):
        named = {"name": name, "exact": True}
        with page.expect_navigation():
            page.get_by_role("button", **named).or_(page.get_by_role("link", **named)).click()
        check_axe(page)

    return click


def test_from_the_first_link_to_a_program_with_members(
    browser, live_server, transactional_db, open_page, press, check_axe, screenshot
):
    page = open_page(live_server.url)
    link = invitation_path(first_admin())
    page.goto(link)
    for password in ("too short", PASSWORD):
        page.get_by_label("New Password", exact=True).fill(password)
        page.get_by_label("New Password (again)").fill(password)
        press(page, "Save and sign in")
    press(page, "Create a program")
    page.get_by_label("Name").fill("Asthma care")
    press(page, "Create the program")
    press(page, "Settings")
    press(page, "Members")
    for username, role in [("clinician", "Clinician"), ("manager", "Care manager")]:
        page.get_by_label("Username").fill(username)
        page.get_by_label(role, exact=True).check()
        press(page, "Add")
    expect(page.get_by_label("Give this link to manager")).to_be_visible()
    press(page, "manager")
    page.get_by_label("Clinician").check()
    press(page, "Save roles and name")
    screenshot(page, "members")
    User.objects.create_user("known", first_name="Another Person")
    page.get_by_label("Username").fill("known")
    page.get_by_label("Clinician").check()
    press(page, "Add")
    press(page, "Audit log")
    page.get_by_label("What").fill("roles")
    press(page, "Search")
    expect(page.get_by_role("row")).to_have_count(4)
    screenshot(page, "audit-log")
    press(page, "Members")
    page.go_back()
    expect(page.get_by_role("row")).to_have_count(4)
    for address in (
        link,
        "/?all",
        "/nowhere/",
        "/accounts/inactive/",
        "/accounts/password/change/",
    ):
        page.goto(address)
        check_axe(page)


def test_turning_on_a_second_factor_and_signing_in_with_it(page_for, admin, press, check_axe):
    page = page_for(admin)
    page.goto("/accounts/2fa/")
    check_axe(page)
    press(page, "Activate")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Confirm")
    secret = page.get_by_label("Authenticator secret").input_value()
    page.get_by_label("Authenticator code").fill(code_for(secret))
    press(page, "Activate")
    recovery_code = page.get_by_label("Unused codes").input_value().split()[0]
    press(page, "Generate new codes")
    for address in ("2fa/", "2fa/totp/deactivate/", "2fa/reauthenticate/", "logout/"):
        page.goto(f"/accounts/{address}")
        check_axe(page)
    press(page, "Sign Out")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    page.get_by_label("Code").fill(recovery_code)
    press(page, "Sign In")
    assert "/asthma/" in page.url


def test_watching_canceling_and_retrying_a_job(page_for, admin, program, press):
    enqueue("scoring.analyze", program=program, by=admin, subject_id=1)
    page = page_for(admin)
    page.goto("/asthma/members/")
    press(page, "Jobs")
    press(page, "Run an analysis")
    press(page, "Cancel")
    press(page, "Retry")
    Job.objects.update(status=Job.Status.RUNNING, stages=["Training", "Mining"], done=0.6)
    expect(page.locator("[aria-current=step]")).to_have_text("Mining")
    Session.objects.all().delete()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
