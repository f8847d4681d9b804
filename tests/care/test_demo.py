"""The demo's program in Chromium. The manual's screenshots are of it, at its full size."""

import os
import re

from playwright.sync_api import expect

from asthma_portal.programs.models import User
from care.actions.tasks import add_note
from care.demo.program import PERSONS, create_program
from care.models import Entry

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 768, "height": 1024}
ZOOMED_IN = {"width": 320, "height": 640}


def expect_no_sideways_scrolling(page):
    for size in (TABLET, ZOOMED_IN, LAPTOP):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url


def sheets(page):
    return {
        len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) for paper in ("Letter", "A4")
    }


def test_the_demo_as_a_care_manager_sees_it(page_for, check_axe, screenshot, tmp_path):
    def check(name, **options):
        screenshot(page, name, **options)
        check_axe(page)
        page.set_viewport_size(TABLET)
        check_axe(page)
        expect_no_sideways_scrolling(page)

    program = create_program(tmp_path, persons=PERSONS if os.environ.get("SCREENSHOTS") else 2_000)
    manager = User.objects.get(username="manager")
    page = page_for(manager)
    page.set_viewport_size(LAPTOP)
    page.goto("/demo/worklist/")
    expect(page.locator("tbody tr").nth(5)).to_be_in_viewport()
    expect(page.get_by_text(re.compile(r"\d+ ED visits"))).to_be_in_viewport()
    check("worklist")

    page.get_by_role("button", name="Mine").click()
    expect(page.get_by_role("button", name="Mine", pressed=True)).to_be_visible()
    page.get_by_role("row").filter(has_text="Enrolled").get_by_role("link").first.click()
    expect(page.get_by_text("records of the year")).to_be_visible()
    expect(page.locator(".reason").last).to_be_in_viewport()
    page.mouse.move(0, 0)
    check("patient", full_page=True, clip=span(page, "body", ".more .card"))

    count = page.get_by_role("button", name=re.compile(r"(visits|orders) in the past year: \d+$"))
    while not count.count():
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_text("records of the year")).to_be_visible()
    count.first.click()
    records = page.locator(".behind:visible tbody tr")
    expect(records).to_have_count(int(count.first.inner_text().split()[-1]))
    screenshot(page, "patient-records", full_page=True, clip=span(page, ".reasons", ".reasons"))
    page.locator(".other-rules summary").click()
    page.get_by_role("button", name="More rules").click()
    expect(page.get_by_text(re.compile(r"11–20 of"))).to_be_visible()
    check_axe(page)

    entry = Entry.objects.live(program, page.url.split("/")[-2])
    for _ in range(8):
        add_note(entry=entry, by=manager, note="A long call. " * 100)
    page.reload()
    assert sheets(page) == {1}

    page.get_by_role("link", name="Results").click()
    expect(page.get_by_role("row", name="Since enrolling")).to_be_visible()
    check("results", full_page=True)
    page.get_by_role("link", name="Monitoring", exact=True).click()
    page.get_by_label("Followed for").select_option("12 months")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_text("In the 12 months after the list of Dec 31")).to_be_visible()
    page.goto("/demo/results/monitoring/")
    check("monitoring")


def span(page, first, last):
    page.evaluate("scrollTo(0, 0)")
    top, bottom = (page.locator(part).first.bounding_box() for part in (first, last))
    return top | {"height": bottom["y"] + bottom["height"] - top["y"] + 8}
