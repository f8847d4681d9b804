"""The end of a session in Chromium, on a slow link. The page's clock is wound on."""

from datetime import timedelta

import pytest
from allauth.mfa.totp.internal import auth as totp
from django.contrib.sessions.models import Session
from django.utils import timezone
from playwright.sync_api import expect

from asthma_portal.administration import actions
from asthma_portal.programs.models import Program, Role
from care.actions.plans import add_to_plan
from tests.asthma_portal.accounts.test_sign_in import code_for
from tests.care.conftest import entry_at, worklist  # noqa: F401
from tests.fixtures.identity_provider import authorize, stay_offline, use_provider
from tests.fixtures.programs import PASSWORD

TYPED = "a stay that I was still describing"


def end_in(seconds):
    Session.objects.update(expire_date=timezone.now() + timedelta(seconds=seconds))


def poll(page):
    page.clock.fast_forward(6000)


def sign_in(page, username):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def expect_locked(page):
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def expect_saved_after_all(page):
    expect(page.get_by_text("still needs saving")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("The settings are saved")).to_be_visible()
    assert Program.objects.get().outcome_words == TYPED


@pytest.fixture
def opened(page_for, slow_link):
    def open_as(user, address):
        page = page_for(user)
        page.clock.install()
        page.goto(address)
        return slow_link(page)

    return open_as


@pytest.fixture
def typing(opened, admin):
    page = opened(admin, "/asthma/settings/")
    page.get_by_label("Outcome in words").fill(TYPED)
    return page


@pytest.fixture
def patient_page(opened, manager, entry_at):  # noqa: F811
    return opened(manager, f"/asthma/worklist/{entry_at(1).patient.key}/")


def test_a_warning_comes_first_and_typing_is_activity(opened, admin, check_axe):
    page = opened(admin, "/asthma/settings/")
    end_in(100)
    poll(page)
    expect(page.get_by_role("button", name="Stay signed in")).to_be_visible()
    check_axe(page)
    page.get_by_label("Outcome in words").press("x")
    expect(page.get_by_role("button", name="Stay signed in")).to_be_hidden()
    assert Session.objects.get().expire_date > timezone.now() + timedelta(minutes=29)


@pytest.mark.parametrize("saves_late", [False, True])
def test_a_note_in_a_dialog_survives_and_the_patient_leaves_the_screen(
    patient_page, check_axe, saves_late
):
    page, name = patient_page, patient_page.locator("h1").inner_text()
    page.get_by_role("button", name="Add a note").click()
    page.locator("dialog:modal textarea").fill(TYPED)
    end_in(0)
    page.get_by_role("button", name="Save").click() if saves_late else poll(page)
    expect_locked(page)
    check_axe(page)
    assert name not in page.content()
    assert TYPED not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")

    sign_in(page, "manager")
    expect(page.locator("dialog:modal textarea")).to_have_value(TYPED)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("listitem").filter(has_text=TYPED)).to_have_count(1)


def test_a_tick_that_came_too_late_is_saved_after_signing_in(patient_page, manager, entry_at):  # noqa: F811
    add_to_plan(entry=entry_at(1), interventions=["One"], by=manager)
    patient_page.reload()
    end_in(0)
    patient_page.get_by_role("checkbox", name="One", exact=True).click()
    sign_in(patient_page, "manager")
    expect(patient_page.get_by_role("checkbox", name="One Done")).to_be_checked()


def test_a_plain_save_after_the_limit_survives_a_wrong_password_and_a_code(typing, admin):
    secret = totp.generate_totp_secret()
    totp.TOTP.activate(admin, secret)
    end_in(0)
    typing.get_by_role("button", name="Save").click()
    sign_in(typing, "nobody")
    expect(typing.get_by_text("do not match")).to_be_visible()
    sign_in(typing, "admin")
    typing.get_by_label("Code").fill(code_for(secret))
    typing.get_by_role("button", name="Sign In").click()
    expect_saved_after_all(typing)


@pytest.fixture
def single_sign_on(provider, settings, live_server):
    use_provider(provider, settings, live_server.url)


def test_text_survives_single_sign_on(single_sign_on, typing, admin):
    admin.socialaccount_set.create(provider="sso", uid="subject-1")
    stay_offline(typing)
    end_in(0)
    poll(typing)
    with typing.context.expect_page() as other:
        typing.get_by_role("link", name="Use single sign-on").click()
    authorize(other.value, "subject-1")
    expect(other.value.get_by_role("heading", name="You are signed in")).to_be_visible()
    poll(typing)
    expect_saved_after_all(typing)


def test_another_user_who_signs_in_never_sees_the_text(typing, member):
    member("other", Role.ADMIN)
    end_in(0)
    poll(typing)
    sign_in(typing, "other")
    expect(typing.get_by_role("button", name="other")).to_be_visible()
    assert "settings" not in typing.url
    typing.goto("/asthma/settings/")
    expect(typing.get_by_label("Outcome in words")).not_to_have_value(TYPED)


def test_a_page_never_saves_in_the_name_of_whoever_signed_in_since(admin, member, client_for):
    form = {"name": "Theirs", "outcome_words": "a stay", "capacity": 1, "shown_to": admin.pk}
    assert (
        client_for(member("other", Role.ADMIN)).post("/asthma/settings/", form).status_code == 204
    )
    assert Program.objects.get().name == "Asthma care"


def test_tabs_lock_together_and_come_back_together(typing):
    other = typing.context.new_page()
    other.goto("/asthma/members/")
    end_in(0)
    poll(typing)
    expect_locked(typing)
    expect_locked(other)
    sign_in(other, "admin")
    expect(other.get_by_role("heading", name="Members")).to_be_visible()
    poll(typing)
    expect_saved_after_all(typing)


def test_a_page_locks_at_the_limit_even_with_no_network(typing):
    typing.context.set_offline(True)
    typing.clock.fast_forward("31:00")
    expect(typing.get_by_role("heading", name="Signed out")).to_be_visible()
    expect(typing.get_by_label("Outcome in words")).to_have_count(0)


def test_removing_a_member_closes_the_patient_that_they_have_open(patient_page, manager, admin):
    actions.set_roles(program=Program.objects.get(), user=manager, roles=[], by=admin)
    poll(patient_page)
    expect(patient_page.get_by_role("heading", name="Page not found")).to_be_visible()
