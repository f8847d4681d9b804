"""A care manager's morning in Chromium, and then a refresh."""

import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from tests.journey import press

LIST = "/asthma/worklist/"
NOTE = "Works nights, so call after 3 pm."


def names(page):
    return page.locator("tbody .name a")


def show(page, view, count):
    page.get_by_role("button", name=f"{view} {count}", exact=True).click()
    expect(page.get_by_role("button", name=view, pressed=True)).to_be_visible()


def choose(page, name):
    """An item of the patient page's menu."""
    page.get_by_role("button", name="More", exact=True).click()
    press(page, name)


def expect_status(page, status):
    expect(page.locator("#status")).to_contain_text(status)


def test_a_morning_is_all_still_there_after_a_refresh(
    page_for, entry_at, manager, colleague, clinician, admin, next_year, run_jobs, check_axe
):
    first, second, third, fourth, unflagged = (entry_at(rank) for rank in (1, 2, 3, 4, 400))
    doctor = page_for(clinician)
    doctor.goto(LIST)
    doctor.get_by_label("Search all patients").fill(unflagged.name.upper())
    expect(names(doctor)).to_have_text([unflagged.name])
    assert doctor.url.endswith(LIST)
    names(doctor).click()
    press(doctor, "Refer to the program")
    doctor.get_by_label("Why you are referring them").fill("Worse this winter.")
    press(doctor, "Save")
    expect_status(doctor, "Referred")

    page = page_for(manager)
    page.goto(LIST)
    show(page, "Due today", 1)
    expect(names(page)).to_have_text([unflagged.name])
    show(page, "New", 101)
    press(page, "Next")
    expect(page.get_by_text("26–50 of 101")).to_be_visible()
    press(page, "Previous")
    expect(names(page).first).to_have_text(first.name)
    names(page).first.click()
    risk_then = page.locator(".in-words").inner_text()
    press(page, "Start contacting")
    press(page, "Record a call")
    check_axe(page)
    page.get_by_role("radio", name="Reached").check()
    page.get_by_role("textbox", name="Note (optional)").fill(NOTE)
    press(page, "Save")
    expect(page.locator(".history")).to_contain_text(NOTE)
    page.get_by_label("Another intervention").fill("Home visit")
    press(page, "Enroll")
    press(page, "Save")
    expect_status(page, "Enrolled")
    page.get_by_role("checkbox", name="Home visit").check()
    expect(page.locator(".planned")).to_contain_text("Done")

    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("heading", level=1)).to_have_text(second.name)
    choose(page, "Not suitable")
    page.get_by_role("radio", name="Other", exact=True).check()
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Say in the note")
    page.get_by_role("radio", name="Moved away").check()
    press(page, "Save")
    press(page, "Correct")
    page.get_by_label("What was wrong").fill("That was her sister.")
    press(page, "Save")
    expect_status(page, "To review")
    choose(page, "Add a task")
    page.get_by_role("textbox", name="Task", exact=True).fill("Check the address")
    page.get_by_label("Due on").fill(str(timezone.localdate() + timedelta(3)))
    press(page, "Save")
    expect(page.locator(".next-step")).to_contain_text("Check the address")
    check_axe(page)

    page.get_by_role("link", name="Back to the list").click()
    for entry in (third, fourth):
        page.get_by_label(f"Select {entry.name}").check()
    page.get_by_label("Action").select_option(label="Assign to colleague")
    check_axe(page)
    press(page, "Apply")
    expect(page.get_by_text("Saved for 2 patients")).to_be_visible()

    cohort = next_year(lambda frame: frame[frame["patient_id"] != second.patient.record_number])
    office = page_for(admin)
    office.goto(f"/asthma/refresh/?cohort={cohort.pk}")
    press(office, "Refresh with release 1")
    expect(office.get_by_text("Waiting for a worker")).to_be_visible()
    run_jobs()
    expect(office.get_by_text("0 new, 1 gone")).to_be_visible()
    check_axe(office)

    page.reload()
    expect(page.locator("#worklist-head")).to_contain_text(
        re.compile("999 patients.*1 of 500", re.S)
    )
    show(page, "Everyone", "1,000")
    page.get_by_role("combobox", name="Owner").select_option(label="colleague")
    expect(names(page)).to_have_count(2)
    with page.expect_download() as download:
        press(page, "CSV")
    assert len(download.value.path().read_text().splitlines()) == 3
    page.get_by_role("combobox", name="Owner").select_option(label="Any owner")
    expect(names(page)).to_have_count(25)
    press(page, "Next step")
    expect(names(page).first).to_have_text(unflagged.name)
    assert names(page).all_inner_texts()[:3] == [unflagged.name, second.name, first.name]

    page.get_by_role("link", name=second.name).click()
    expect(page.get_by_role("heading", name="No current risk")).to_be_visible()
    expect(page.locator(".history")).to_contain_text("That was her sister.")
    expect(page.locator(".next-step")).to_contain_text("Check the address")
    check_axe(page)
    page.keyboard.press("ArrowRight")
    expect_status(page, "Enrolled")
    expect(page.locator(".history")).to_contain_text(NOTE)
    expect(page.get_by_role("checkbox", name="Home visit")).to_be_checked()
    expect(page.locator(".trend circle")).to_have_count(2)
    assert page.locator(".in-words").inner_text() != risk_then
    page.get_by_role("link", name="What was shown").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("What was shown")
    assert page.locator(".in-words").inner_text() == risk_then
    check_axe(page)


def test_the_pages_before_anything_is_published(page_for, manager, check_axe):
    page = page_for(manager)
    for path, words in ((LIST, "No worklist yet"), ("/asthma/results/", "No results yet")):
        page.goto(path)
        expect(page.get_by_role("heading", name=words)).to_be_visible()
        check_axe(page)
