"""Each button acts once in Chromium, and its user lands on the result."""

import pytest
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import Program, User
from care.actions.plans import add_to_plan
from curation.models import Edit
from scoring.models import Analysis, OwnBundle
from tests.care.conftest import entry_at, worklist  # noqa: F401

# Clicks that a script makes are not counted as a double click, so they reach the server.
TWO_CLICKS = "button => { button.click(); setTimeout(() => button.click(), 200) }"


@pytest.fixture
def press_twice(slow_link):
    def press(page, name):
        slow_link(page).get_by_role("button", name=name).first.evaluate(TWO_CLICKS)

    return press


def test_create_the_program_and_add_a_member(page_for, press_twice):
    page = page_for(User.objects.create_superuser("root", password="a long password"))
    page.goto("/programs/new/")
    page.get_by_label("Name").fill("COPD")
    press_twice(page, "Create the program")
    page.get_by_role("link", name="Members").click()
    page.get_by_label("Username").fill("new")
    page.get_by_label("Clinician").check()
    press_twice(page, "Add")
    expect(page.get_by_label("Give this link to new")).to_be_visible()
    assert (Program.objects.count(), User.objects.count()) == (1, 2)


def test_start_the_analysis_re_mine_and_make_the_bundle(page_for, admin, analysis, press_twice):
    page = page_for(admin)

    def start(button):
        press_twice(page, button)
        expect(page.get_by_text("Waiting for a worker")).to_be_visible()

    page.goto(f"/asthma/analyses/{analysis.pk}/bundle/")
    page.get_by_label("This site's name").fill("Example Health")
    start("Make the bundle")
    page.goto(f"/asthma/analyses/{analysis.pk}/re-mine/")
    page.get_by_text("Technical thresholds").click()
    page.get_by_label("Tau").fill("0.2")
    start("Re-mine")
    page.goto("/asthma/analyses/")
    page.get_by_role("link", name="New analysis").click()
    page.wait_for_load_state()
    start("Start the analysis")
    assert (OwnBundle.objects.count(), Analysis.objects.count()) == (1, 3)


def test_undo(page_for, clinician, reviewed, press_twice):
    page = page_for(clinician)
    page.goto("/asthma/workbench/history/")
    before = Edit.objects.count()
    press_twice(page, "Undo my last change")
    expect(page.locator(".alert-success")).to_be_visible()
    assert Edit.objects.count() == before + 1


def test_remove(page_for, manager, entry_at, press_twice):  # noqa: F811
    add_to_plan(entry=entry_at(1), interventions=["One", "Two", "Three", "Four"], by=manager)
    page = page_for(manager)
    page.goto(f"/asthma/worklist/{entry_at(1).patient.key}/")
    changes = AuditEvent.objects.exclude(event="care.patient_viewed")
    buttons, before = page.get_by_role("button", name="Remove"), changes.count()

    # On a quick link, the next item's button is under the pointer by the second click.
    buttons.first.click()
    expect(buttons).to_have_count(3)
    buttons.first.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press_twice(page, "Remove Four")
    expect(page.get_by_role("button", name="Remove Four")).to_have_count(0)
    expect(buttons).to_have_count(2)
    expect(page.locator(".htmx-request")).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)
    assert changes.count() == before + 2
