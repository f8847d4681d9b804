"""Nothing ticked or typed is lost, in Chromium on a slow link."""

import pytest
from playwright.sync_api import expect

from asthma_portal.administration.actions import set_roles
from care.actions.enrollments import assign
from care.actions.tasks import add_note
from care.models import Activity, Enrollment, PlanItem
from tests.asthma_portal.accounts.test_idle import end_in, sign_in
from tests.care.actions.test_enrollment import in_days, state
from tests.care.views.test_morning import LIST, choose, expect_status
from tests.care.views.test_pages import address
from tests.journey import press

TWO_LINES = "Works nights.\nCall after 3 pm."


@pytest.fixture
def opened(page_for, slow_link, manager):
    """opened(path) is that page, whose further requests are slow."""

    def open_slowly(path, user=manager):
        page = page_for(user)
        page.goto(path)
        return slow_link(page)

    return open_slowly


def plan(entry):
    items = PlanItem.objects.filter(enrollment__patient=entry.patient)
    return {item.intervention: bool(item.done_at) for item in items}


def note_box(page):
    return page.locator("dialog[open] textarea")


def test_ticks_and_typing_outlast_other_saves_and_reach_the_plan(entry_at, opened):
    entry = entry_at(1)
    page = opened(address(entry))
    tick = page.locator("#choose [type=checkbox]").first
    tick.check()
    page.get_by_label("Another intervention").fill("Home visit")
    press(page, "Start contacting")
    press(page, "Add a note")
    note_box(page).fill(TWO_LINES)
    expect_status(page, "Contacting")
    expect(note_box(page)).to_have_value(TWO_LINES)
    press(page, "Cancel")

    press(page, "Record a call")
    page.get_by_role("radio", name="Reached").check()
    press(page, "Save")
    expect(page.locator(".history")).to_contain_text("Call: Reached")
    press(page, "Add a note")
    press(page, "Save")
    expect(page.locator(".history")).to_contain_text("Call after 3 pm.")
    expect(page.get_by_role("dialog")).to_have_count(0)

    tick.focus()
    page.keyboard.press("ArrowRight")
    ticked = tick.input_value()
    press(page, "Enroll")
    press(page, "Save")
    expect_status(page, "Enrolled")
    assert plan(entry) == {ticked: False, "Home visit": False}
    expect(page.get_by_label("Another intervention")).to_have_value("")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text(entry_at(2).name)


def test_saves_in_quick_succession_all_go_through_once(entry_at, move, opened):
    entry = entry_at(1)
    move(entry, "claim", interventions=["Spacer", "Ride", "Mask", "Filter"])
    page = opened(address(entry))
    for name in ("Spacer", "Ride", "Mask", "Mask"):
        page.get_by_role("checkbox", name=name, exact=True).click()
        page.wait_for_timeout(200)
    press(page, "Mark done")
    press(page, "Remove Filter")
    choose(page, "Add a task")
    note_box(page).fill("Once.")
    page.get_by_role("textbox", name="Task", exact=True).fill("Mail the plan")
    page.get_by_label("Due on").fill(str(in_days(2)))
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    expect(page.locator(".next-step")).to_contain_text("Mail the plan")
    expect(page.locator(".planned .tag-good")).to_have_count(2)
    expect(page.locator(".htmx-request, .problem .alert")).to_have_count(0)
    assert plan(entry) == {"Spacer": True, "Ride": True, "Mask": False}
    assert Activity.objects.filter(note="Once.").count() == 1


def test_a_tick_that_does_not_arrive_does_not_look_saved(entry_at, move, page_for, manager):
    move(entry_at(1), "claim", interventions=["Spacer"])
    page = page_for(manager)
    page.goto(address(entry_at(1)))
    page.route("**/act/", lambda route: route.abort())
    page.get_by_role("checkbox", name="Spacer", exact=True).click()
    expect(page.get_by_text("did not go through")).to_be_visible()
    expect(page.get_by_role("checkbox", name="Spacer", exact=True)).not_to_be_checked()


def test_the_second_of_two_managers_to_take_a_patient_is_told(
    entry_at, opened, colleague, manager, check_axe
):
    entry = entry_at(1)
    first, second = opened(address(entry), colleague), opened(address(entry))
    for page in (first, second):
        press(page, "Assign")
        note_box(page).fill("I know the family.")
        press(page, "Save")
        expect(page.locator(".status-card")).to_contain_text("colleague")
    expect(second.get_by_role("dialog")).to_contain_text("now “To review”, with colleague")
    expect(note_box(second)).to_have_value("I know the family.")
    check_axe(second)
    assert state(entry).owner == colleague

    press(second, "Save")
    expect(second.locator(".history")).to_contain_text("Assigned to manager")
    press(first, "Start contacting")
    expect(first.get_by_role("alert")).to_contain_text("manager already has this patient")
    assert (state(entry).owner, state(entry).status) == (manager, "to_review")


def test_a_refresh_under_an_open_page_waits_for_what_is_ticked(
    entry_at, opened, next_year, refresh_with
):
    entry = entry_at(1)
    page = opened(address(entry))
    page.get_by_label("Another intervention").fill("Home visit")
    refresh_with(next_year())
    press(page, "Start contacting")
    expect(page.get_by_text("The worklist has changed")).to_be_visible()
    with page.expect_navigation():
        press(page, "Add to care plan")
    assert plan(entry) == {"Home visit": False}


def test_ticks_on_the_list_outlast_pages_and_refusals(
    entry_at, opened, manager, colleague, check_axe
):
    taken, noted, later = entry_at(1), entry_at(2), entry_at(26)
    page = opened(LIST)
    page.get_by_label(f"Select {taken.name}").check()
    page.get_by_label("Note").fill("From the morning meeting.")
    page.get_by_label("Action").select_option(label="Assign to manager")
    page.get_by_label(f"Select {noted.name}").check()
    press(page, "Next")
    page.get_by_label(f"Select {later.name}").check()
    expect(page.locator("#several")).to_contain_text("3 selected 2 not on this page")
    assign(entry=taken, owner=colleague, by=colleague)
    press(page, "Previous")
    expect(page.get_by_label(f"Select {taken.name}")).to_be_checked()

    add_note(entry=noted, by=colleague, note="Changes nothing.")
    page.get_by_role("button", name="Apply").dblclick()
    expect(page.get_by_role("alert")).to_contain_text("Saved for 2 patients")
    expect(page.get_by_role("alert")).to_contain_text(f"Not changed: {taken.name}")
    assert [state(each).owner for each in (taken, noted, later)] == [colleague, manager, manager]
    expect(page.locator("#selected")).to_have_text("1")
    expect(page.get_by_label("Note")).to_have_value("From the morning meeting.")
    check_axe(page)

    page.get_by_label("Action").select_option(label="Enroll")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    expect(page.get_by_label(f"Select {taken.name}")).to_be_checked()
    page.get_by_label("Action").select_option(label="Assign to manager")
    press(page, "Apply")
    expect(page.get_by_role("alert")).to_contain_text("Saved for 1 patient")
    expect(page.locator("#several")).to_be_hidden()

    page.get_by_label(f"Select {taken.name}").check()
    expect(page.get_by_label("Note")).to_have_value("")
    press(page, "Clear")
    expect(page.get_by_label(f"Select {taken.name}")).not_to_be_checked()
    expect(page.locator("#several")).to_be_hidden()
    assert not Enrollment.objects.filter(status="enrolled").exists()


def test_ticks_outlast_signing_in_again_but_not_removal(
    program, entry_at, move, opened, manager, admin
):
    entry, names = entry_at(1), ["Spacer", "Ride", "Mask"]
    page = opened(LIST)
    page.get_by_label(f"Select {entry.name}").check()
    page.get_by_label("Note").fill("From the morning meeting.")
    end_in(0)
    press(page, "Apply")
    sign_in(page, "manager")
    press(page, "Apply")
    expect(page.get_by_text("Saved for 1 patient")).to_be_visible()
    assert state(entry).activities.get().note == "From the morning meeting."

    move(entry, "enroll", interventions=names)
    page.goto(address(entry))
    end_in(0)
    for name in names:
        page.get_by_role("checkbox", name=name, exact=True).click()
    sign_in(page, "manager")
    expect(page.locator(".planned .tag-good")).to_have_count(3)

    press(page, "Add a note")
    note_box(page).fill(TWO_LINES)
    set_roles(program=program, user=manager, roles=[], by=admin)
    expect(page.get_by_role("heading", name=entry.name)).to_have_count(0)
    expect(page.locator("dialog")).to_have_count(0)
