"""A month of weekly refreshes in Chromium, with an admission, a death and a colleague away."""

from argparse import ArgumentParser
from datetime import date, datetime, timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from care.commands import refresh as command
from care.models import Event, Task
from care.workflow import HOSPITAL_CALL
from tests.care.views.test_morning import LIST, expect_status, names
from tests.examples import example_frame
from tests.journey import press

START = date.today() - timedelta(28)


@pytest.fixture
def go_to_day(monkeypatch):
    """go_to_day(7) sets Django's clock, in the server too, to a week after the start."""

    def go(day):
        class Shifted(datetime):
            @classmethod
            def now(cls, tz=None):
                return datetime.now(tz) - timedelta(28 - day)

        monkeypatch.setattr(timezone, "datetime", Shifted)

    go(0)
    return go


def view(page, name):
    page.goto(LIST)
    page.get_by_role("button", name=name).first.click()
    expect(page.get_by_role("button", name=name, pressed=True)).to_be_visible()
    return names(page)


def test_a_month_misses_nothing_repeats_nothing_and_calls_nobody_who_has_died(
    go_to_day, page_for, entry_at, move, manager, colleague, check_axe, tmp_path, capsys
):
    admitted, dying, declined, low_risk = (entry_at(rank) for rank in (1, 2, 3, 900))

    def refresh_on(day, *options, **dates):
        go_to_day(day)
        table = example_frame().query("year == 2024").drop(columns="hospital_visit")
        for column, days in dates.items():
            by_id = {each.patient.record_number: START + timedelta(n) for each, n in days.items()}
            table[column] = table["patient_id"].map(by_id)
        table.to_csv(file := tmp_path / "weekly.csv", index=False)
        command.add_arguments(parser := ArgumentParser())
        command.run(parser.parse_args([str(file), f"--as-of={timezone.localdate()}", *options]))
        return capsys.readouterr().out

    for each in (admitted, dying):
        move(each, "claim", "enroll", by=colleague, due=START + timedelta(60))
    move(declined, "claim", "decline")
    visits, columns = {admitted: -900}, ("--death-date=died", "--last-hospital-visit=visit")
    assert "New events: none." in refresh_on(0, *columns, died={}, visit=visits)
    page = page_for(colleague)
    page.goto("/asthma/cover/")
    page.get_by_label("Who is away").select_option(label=str(colleague))
    page.get_by_label("Who covers").select_option(label=str(manager))
    page.get_by_label("First day").fill(str(START + timedelta(5)))
    page.get_by_label("Last day").fill(str(START + timedelta(19)))
    press(page, "Arrange cover")
    expect(page.get_by_role("rowheader", name=str(colleague))).to_be_visible()

    # Both of the absent colleague's patients are admitted. Whoever covers reaches one of them.
    visits = {admitted: 5, dying: 6, low_risk: 4}
    assert "New events: 3 hospital visits." in refresh_on(7, died={}, visit=visits)
    go_to_day(9)
    page = page_for(manager)
    expect(view(page, "Needs attention")).to_have_count(3)
    check_axe(page)
    expect(view(page, "Due today")).to_have_text([admitted.name, dying.name, low_risk.name])
    names(page).first.click()
    expect(page.locator("#events")).to_contain_text("Hospital visit")
    check_axe(page)
    press(page, "Record a call")
    page.get_by_role("radio", name="Reached").check()
    press(page, "Save")
    expect(page.locator("#events")).to_have_count(0)
    view(page, "Due today").last.click()
    press(page, "Start contacting")
    press(page, "Record a call")
    page.get_by_role("radio", name="Reached").check()
    press(page, "Save")
    expect(page.locator(".history")).to_contain_text("Reached")

    # The other dies with the call still open, and the feed loses the first one's admission.
    died = {dying: 12}
    assert "New events: 1 death." in refresh_on(14, died=died, visit={dying: 6, low_risk: 4})
    page = page_for(manager)
    expect(view(page, "Due today")).to_have_count(0)
    expect(view(page, "Needs attention")).to_have_text([dying.name])
    names(page).click()
    expect(page.locator(".death")).to_contain_text("Do not call")
    expect(page.get_by_role("button", name="Record a call")).to_have_count(0)
    check_axe(page)
    page.get_by_role("button", name="Mark as seen").dblclick()
    expect(page.locator("#events")).to_have_count(0)

    # The admission is back, the death is gone from the feed, and an old visit arrives late.
    visits[declined] = 2
    assert "New events: 1 hospital visit." in refresh_on(21, died={}, visit=visits)
    page = page_for(colleague)
    expect(view(page, "Mine")).to_have_text([admitted.name])
    expect(view(page, "Flagged").filter(has_text=dying.name)).to_have_count(0)
    expect(view(page, "Needs attention")).to_have_text([declined.name])
    names(page).click()
    expect_status(page, "To review")
    press(page, "Start contacting")
    expect_status(page, "Contacting")

    assert "New events: none." in refresh_on(28, died=died, visit=visits | {dying: 11})
    page = page_for(manager)
    expect(view(page, "Needs attention")).to_have_count(0)
    assert Event.objects.count() == 5
    assert not Task.objects.filter(enrollment__patient=dying.patient).exists()
    assert not Task.objects.filter(name=HOSPITAL_CALL).exists()
