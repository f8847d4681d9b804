import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.drivers.services import wait_for
from cohorts.actions import store_cohort
from cohorts.columns import Columns
from cohorts.tables import from_frame
from curation.actions import give_feedback
from curation.models import Edit, Release
from rules.knowledge import suggested_knowledge
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings
from tests.curation.desk import ROOT, bench_of

pytestmark = pytest.mark.untraced
SMOKING = "Offer help to stop smoking"


@pytest.fixture
def wide_analysis(program, admin, run_jobs):
    """Fifty counts that each add to the risk."""
    rng = np.random.default_rng(0)
    counts = rng.poisson(np.exp(0.4 * rng.normal(size=(1_500, 1))), (1_500, 50))
    frame = pd.DataFrame(counts, columns=[f"kind_{number}_visits" for number in range(50)])
    outcome = 0.08 * counts.sum(axis=1) - 5.5 > rng.logistic(size=len(frame))
    frame = frame.assign(id=[f"P{row}" for row in frame.index], outcome=outcome.astype(int))
    table = from_frame(frame, Columns(id="id", outcome="outcome"))
    cohort = store_cohort(table=table, name="Wide", program=program, by=admin)
    start_analysis(cohort=cohort, by=admin, settings=Settings(thresholds=Overrides(max_items=2)))
    run_jobs()


class Hand:
    """Counts a key, or a typed field, as one action. It has no mouse."""

    def __init__(self, page):
        self.page, self.actions = page, 0

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.actions += 1

    def type(self, text):
        self.page.keyboard.type(text)
        self.actions += 1


def test_fifty_features_by_keyboard_in_200_actions(page_for, wide_analysis, clinician, program):
    """Even with each intervention typed out, where a starter would take one key."""
    bench, page = bench_of(program), page_for(clinician)
    suggested, hand = suggested_knowledge(bench.binning), Hand(page)
    assert len(bench.to_review) == 50

    page.goto(ROOT)
    hand.press("Enter")
    for place, feature in enumerate(bench.to_review):
        expect(page.locator("h1")).to_have_text(feature.label)
        expect(page.locator("[data-item]").first).to_be_focused()
        if place < 40:
            hand.press("i")
            hand.type(f"Call {place % 8}")
            hand.press("Enter")
        else:
            hand.press("ArrowDown", "d" if suggested.mark(feature.marks[1].item).allowed else "a")
        hand.press("Enter")
    expect(page.get_by_role("link", name="Check and publish")).to_be_focused()
    hand.press("Enter")
    expect(page.get_by_label("Note")).to_be_focused()
    hand.type("The first review.")
    hand.press("Tab", "Enter")
    expect(page.get_by_text("Release 1 is published.")).to_be_visible()

    assert hand.actions <= 200
    marks = Release.objects.get().explainer().resolution.marks
    assert all(mark.allowed is not None for mark in marks)
    assert sum(mark.allowed != bool(suggested.mark(mark.item).allowed) for mark in marks) == 10
    helped = {mark.item.feature for mark in marks if mark.interventions}
    assert len(helped) == 40
    assert all(mark.interventions for mark in marks if mark.allowed and mark.item.feature in helped)


def test_keys_typed_ahead_land_in_order_and_a_held_key_counts_once(
    page_for, analysis, clinician, program
):
    first, second, third = bench_of(program).to_review[:3]
    page, held = page_for(clinician), []

    def hold_the_first_post(route):
        if route.request.method == "POST" and not held:
            held.append(route)
        else:
            route.continue_()

    # Before the page opens: one that is already open may send a request past a new route.
    page.route(f"**{first.url}", hold_the_first_post)
    page.goto(first.url)
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.type("iAdd a dadx")
    Hand(page).press("Backspace", "Enter", "j", "d", "u", "ArrowRight")
    wait_for(lambda: page.wait_for_timeout(20) or held, 20)  # Routes arrive only during a wait.
    held[0].continue_()

    expect(page.locator("h1")).to_have_text(third.label)
    expect(page).to_have_url(page.url.split(ROOT)[0] + third.url)
    verbs = [edit.summary.split()[0] for edit in Edit.objects.order_by("version")]
    assert verbs == ["Accepted", "Attached", "Disallowed", "Undid:"]
    assert bench_of(program).feature_named[second.name].interventions == ["Add a dad"]


def test_a_name_typed_where_nothing_can_be_attached_is_not_read_as_keys(
    page_for, race_let_in, clinician, program
):
    page = page_for(clinician)
    page.goto(bench_of(program).feature_named["race"].url)
    page.keyboard.type("iaddress")
    Hand(page).press("Enter", "Escape", "d")
    expect(page.locator("#said")).to_contain_text("Disallowed")
    assert Edit.objects.count() == 1


def test_every_page_passes_axe(
    page_for, release, clinician, manager, program, run_jobs, check_axe, screenshot
):
    run_jobs()
    bench, page = bench_of(program), page_for(clinician)
    rule = (release.explainer().allowed & bench.rule_set.with_at_most(2)).min()
    give_feedback(release=release, items=bench.rule_set[rule].items, verdict="wrong", by=manager)

    def arrive_at(heading):
        expect(page.locator("h1")).to_contain_text(heading)
        check_axe(page)

    def follow(name, heading=None, role="link"):
        page.get_by_role(role, name=name).first.press("Enter")
        arrive_at(heading or name)

    page.goto(ROOT)
    arrive_at("Workbench")
    page.get_by_role("link", name="ED visits").first.press("Enter")
    expect(page.locator("[data-item]").first).to_be_focused()
    Hand(page).press("j", "d")
    expect(page.locator("#announcer")).to_contain_text("Disallowed")
    arrive_at("ED visits")
    screenshot(page, "workbench-feature")
    Hand(page).press("e")
    arrive_at("or more ED visits")
    page.go_back()
    expect(page.locator("[data-item][aria-current]")).to_be_focused()
    Hand(page).press("w")
    page.get_by_label("Phrasing").fill("{value} trips to the ED")
    page.get_by_label("Clinical cut points").fill("1, 3")
    expect(page.locator("#preview")).to_contain_text("2 to 3 trips to the ED")
    arrive_at("Wording")
    screenshot(page, "workbench-wording")

    follow("Interventions")
    follow(SMOKING)
    follow("Feedback")
    follow(bench.explainer.sentence(rule))
    page.get_by_label("Reason for blocking").fill("It counts one thing twice.")
    page.get_by_role("button", name="Block").press("Enter")
    expect(page.get_by_role("button", name="Unblock")).to_be_visible()
    follow("Rules")
    page.get_by_label("Search").fill("steroid, smoker")
    expect(page.locator("#count")).not_to_have_text(f"{len(bench.rule_set):,}")
    screenshot(page, "workbench-rules")
    follow("Blocks")
    follow("History")
    follow("Disallowed")
    follow("Import and export")

    page.get_by_role("link", name="Publish", exact=True).press("Enter")
    expect(page.locator(".patients")).to_be_visible()
    page.get_by_label("Note").fill("One ED visit is too common to count as a reason.")
    arrive_at("Publish")
    screenshot(page, "workbench-publish")
    follow("Sign and publish", "Release 2", role="button")
    follow("Releases")
    follow("Release 1")


def test_no_page_scrolls_sideways_on_a_phone(page_for, release, desk, clinician, manager):
    rule, number = release.explainer().allowed.min(), desk.last_item("ed_visits")
    items = desk.bench.rule_set[rule].items
    give_feedback(release=release, items=items, verdict="wrong", by=manager)
    desk.send(f"rules/{rule}/", reason="It counts one thing twice.")
    desk.do("ed_visits", f"disallow:{number}")
    feature, page = desk.feature("ed_visits").url.removeprefix(ROOT), page_for(clinician)
    page.set_viewport_size({"width": 375, "height": 700})
    paths = ["", feature, f"{feature}wording/", f"ranges/{number}/", "interventions/", "file/"]
    paths += [f"interventions/edit/?name={SMOKING}", "rules/", f"rules/{rule}/", "rules/blocked/"]
    paths += ["feedback/", "history/", "history/1/", "publish/", "releases/", "releases/1/"]
    too_wide = """[...document.querySelectorAll("html, .table-responsive")]
        .some((each) => each.scrollWidth > each.clientWidth)"""
    wide = []
    for path in paths:
        page.goto(ROOT + path)
        if path == "publish/":
            expect(page.locator(".patients")).to_be_visible()
        if page.evaluate(too_wide):
            wide.append(path)
    assert not wide
