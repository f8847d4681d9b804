"""Planning a draw, and what its page may claim."""

import re
from datetime import date

import pytest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags
from playwright.sync_api import expect

from asthma_portal import caching
from care.effect import findings
from care.models import Draw, DrawPlan, Worklist
from cohorts.outcome_history import ED, WATCHED
from tests.care.effect.conftest import ids
from tests.cohorts.test_outcome_history import ZERO, history_of


@pytest.fixture
def read(client_for, admin, program):
    def read(route="effect", **query):
        page = client_for(admin).get(reverse(f"care:{route}", args=[program.slug]), query)
        return re.sub(r"\s+", " ", strip_tags(page.text.replace("</t", " </t")))

    return read


def test_planning_refuses_what_cannot_work_and_stores_what_was_forecast(
    worklist, read, client_for, admin, program
):
    assert "No effect is claimed" in read()
    assert "could not tell within 10 years" in read("plan_draw")
    assert "nobody needs to wait" in read("plan_draw")
    assert "no dates of hospital visits" in read("plan_draw")
    for bad in ({"ends_on": "2020-01-01"}, {"uptake": "x"}, {"sixths_offered": 6}):
        assert "Turn on the draw" not in read("plan_draw", **bad)
    Worklist.objects.update(from_test_rows=True)
    assert "needs a worklist of current patients" in read("plan_draw")
    Worklist.objects.update(from_test_rows=False)

    client, address = client_for(admin), reverse("care:plan_draw", args=[program.slug])
    address += "?sixths_offered=2&highest_percent=4"
    client.post(address, {"approved_by": " ", "visit_cost": 900})
    assert not DrawPlan.objects.exists()
    for _ in range(2):
        client.post(address, {"approved_by": "The board", "visit_cost": 900})
    plan = DrawPlan.objects.get()
    assert (plan.approved_by, plan.outcome) == ("The board", program.outcome_words)
    assert Draw.objects.filter(group="first").count() == 32
    assert (plan.is_yearly, plan.ends_on.month, plan.ends_on.day) == (True, 12, 31)
    assert f"{plan} tests the program" in read("card")
    assert "only who had a visit in each calendar year" in read()

    stop = reverse("care:stop_draw", args=[program.slug])
    assert "is required" in client.post(stop, {"plan_id": plan.pk}, follow=True).text
    client.post(stop, {"plan_id": plan.pk, "reason": "More places"})
    assert "More places" in read()
    assert "No flagged patient is left to draw" in read("plan_draw")


def test_visits_in_refreshes_are_counted_in_the_group_as_drawn(
    wait, start, drawn, feed, move, read
):
    feed()
    start(days=120)
    first, waiting = drawn("first"), drawn("waiting")
    move(waiting[0], "claim", "enroll", note="Needs it now.")
    wait(73)
    feed(ids(first[:2] + waiting[:30]))
    page = read()
    assert "Interim No effect is claimed yet" in page
    assert "Cannot be told" in page
    for name, group, enrolled, visits in [
        ("Offered first", first, 0, 2),
        ("to wait", waiting, 1, 30),
    ]:
        years = len(group) / 5
        assert re.search(rf"{name} {len(group)} \S+ {enrolled} 0 {years:.0f} {visits} ", page)
    wait(47)
    assert "The answer comes when a refresh brings records" in read()
    feed()
    assert "Final The program prevented hospital visits" in read()


def test_each_is_followed_for_a_year_and_the_verdict_follows_the_interval(
    wait, start, drawn, move, read, worklist, monkeypatch
):
    plan, day = start(definition="principal"), (timezone.localdate() - ZERO).days
    first, waiting = drawn("first"), drawn("waiting")
    for entry in first[::2]:
        move(entry, "claim", "enroll")
    wait(730)

    def having(visiting, definition="principal"):
        rows = [(id, WATCHED, 0, day + 730) for id in ids(first + waiting[1:])]
        rows += [(ids(waiting)[0], WATCHED, 0, day + 73)]
        rows += [(id, ED, day + n, day + n) for id in ids(visiting) for n in (0, 1, 365, 366)]
        caching.clear()
        monkeypatch.setattr(findings, "outcome_history", lambda _: history_of(rows, definition))
        return findings.findings(plan, worklist)

    found = having(waiting[1:])
    totals = [(each.enrolled, each.left, each.years, each.visits) for each in found.groups]
    followed = len(waiting) - 1
    assert totals == [(len(first[::2]), 0, len(first), 0), (0, 1, followed + 0.2, 2 * followed)]
    (_, offered, saved), (_, enrolled, _), (_, in_all, _) = found.rows
    assert (offered.value, enrolled.value) == pytest.approx((200, 400), rel=0.05)
    assert saved.low == 2_000 * offered.low
    assert in_all.value == pytest.approx(2 * len(first), rel=0.02)
    for visiting, verdict in [
        (first, "Those offered first had more visits"),
        (first[:20] + waiting[1:21], "No effect was shown"),
        ([], "The draw was too small to tell"),
    ]:
        having(visiting)
        assert f"Final {verdict}" in read()
    having(waiting, "any")
    assert "Interim No effect is claimed yet The records now define a visit differently" in read()


def test_an_admin_turns_it_on_and_a_care_manager_takes_a_waiting_patient(
    page_for, slow_link, worklist, program, admin, manager, check_axe
):
    page = page_for(admin)
    page.goto(reverse("care:effect", args=[program.slug]))
    page.get_by_role("link", name="Plan a draw").click()
    ends_on = date(timezone.localdate().year + 3, 12, 31)
    page.get_by_label("Planned date").fill(str(ends_on))
    expect(page.get_by_role("button", name="Turn on the draw")).to_be_disabled()
    page.get_by_role("button", name="Update the forecast").click()
    page.wait_for_url("**/?ends_on=*")
    check_axe(page)
    page.get_by_label("Approved by").fill("The ethics committee")
    page.get_by_label("Cost of a visit").fill("2500")
    slow_link(page).get_by_role("button", name="Turn on the draw").dblclick(delay=50)
    expect(page.get_by_role("heading", name="No effect is claimed yet")).to_be_visible()
    check_axe(page)
    assert DrawPlan.objects.get().ends_on == ends_on

    stopping, page = page, page_for(manager)
    page.goto(reverse("care:worklist", args=[program.slug]))
    page.locator("#view-waiting").click()
    expect(page.get_by_text("These patients were drawn to wait")).to_be_visible()
    page.locator("tbody a").first.click()
    page.get_by_role("button", name="Start contacting").click()
    page.get_by_role("textbox", name="Why they should not wait").fill("Phoned us, breathless.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Contacting: Taken while waiting")).to_be_visible()

    stopping.locator("summary").get_by_text("Stop the draw").click()
    stopping.get_by_label("Why it is being stopped").fill("More places")
    stopping.get_by_role("button", name="Stop the draw").dblclick(delay=50)
    expect(stopping.get_by_text("The draw is stopped")).to_be_visible()
    expect(stopping.get_by_text("already ended")).to_have_count(0)
