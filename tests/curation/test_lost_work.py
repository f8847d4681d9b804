"""Two people, two tabs and quick hands, in a browser on a slow link."""

import pytest
from playwright.sync_api import expect

from curation.models import Edit
from tests.curation.desk import ROOT, bench_of

SMOKING = "Offer help to stop smoking"


@pytest.fixture
def page(page_for, slow_link, analysis, clinician):
    return slow_link(page_for(clinician))


@pytest.fixture(params=["colleague", "clinician"])
def both_at(request, page, page_for):
    """both_at(path) opens it for the clinician, and for a colleague or in a second tab."""
    other = page_for(request.getfixturevalue(request.param))

    def open_both(path):
        page.goto(path)
        other.goto(path)
        return page, other

    return open_both


def save(page, **typed):
    for name, text in typed.items():
        page.locator(f"[name={name}]").fill(text)
    with page.expect_navigation():
        page.get_by_role("button", name="Save").click()


def test_wording_keeps_the_others_fields_through_a_typo_and_a_clash(both_at, program, check_axe):
    page, other = both_at(f"{bench_of(program).feature_named['bmi'].url}wording/")
    save(other, label="body mass", unit="kg/m²")
    save(page, cut_points="2,5")
    expect(page.get_by_text("“2,5” is not a number").first).to_be_visible()
    other.goto(page.url)
    save(other, label="build", phrasing="a BMI of {value}")
    save(page, cut_points="25", label="weight for height")
    expect(page.locator("#id_label_error")).to_contain_text("changed to “build”")
    check_axe(page)
    save(page)
    knowledge = bench_of(program).knowledge
    words = knowledge.wording["bmi"]
    assert (words.label, words.unit) == ("weight for height", "kg/m²")
    assert (words.phrasing, knowledge.cut_points["bmi"]) == ("a BMI of {value}", (25,))


def test_a_range_keeps_the_others_text_and_ticks(both_at, reviewed, desk):
    number = desk.last_item("smoker")
    page, other = both_at(f"{ROOT}ranges/{number}/")
    save(other, implication="Smoke.\nAt home.", another="Visit")
    page.get_by_label(SMOKING).uncheck()
    save(page, another="Call")
    mark = desk.bench.marks[number]
    assert (mark.implication, mark.interventions) == ("Smoke.\nAt home.", ("Visit", "Call"))


def test_an_intervention_keeps_the_others_new_name_and_review(both_at, reviewed, program):
    page, other = both_at(f"{ROOT}interventions/edit/?name={SMOKING}")
    other.get_by_label("Model-written").uncheck()
    save(other, name="Quitline")
    save(page, name=" ", description="Call them.")
    save(page, name="Quitline")
    saved = bench_of(program).knowledge.intervention("Quitline")
    assert (saved.description, saved.model_written) == ("Call them.", False)


def test_quick_clicks_all_count_and_a_typed_name_stays(page, desk):
    feature = desk.feature("ed_visits")
    page.goto(feature.url)
    page.locator("#intervention").fill("Call")
    page.evaluate("document.querySelectorAll('[data-key=d]').forEach((each) => each.click())")
    expect(page.locator("tr.disallowed")).to_have_count(len(feature.marks))
    page.locator("[data-key=a]").last.click()
    expect(page.locator("#intervention")).to_have_value("Call")
    page.keyboard.press("ArrowRight")
    expect(page.locator("h1")).not_to_have_text(feature.label)
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#intervention")).to_have_value("Call")
    page.locator("[data-key=a]").first.click()
    page.get_by_role("button", name="Attach").click()
    expect(page.locator(".attached")).to_contain_text("Call")
    expect(page.locator("#intervention")).to_have_value("")
    assert [mark.allowed for mark in desk.feature("ed_visits").marks] == [True, False, True]


def test_a_double_click_on_undo_or_remove_acts_once(page, reviewed, desk):
    for feature in ("smoker", "bmi", "ed_visits"):
        desk.do(feature, "attach", name=f"Ask about {feature}")
    before = Edit.objects.count()
    for path, button, said in (
        (desk.feature("smoker").url, "Undo", "Undid: Attached “Ask about ed_visits”"),
        (f"{ROOT}history/", "Undo", "Undid: Attached “Ask about bmi”"),
        (f"{ROOT}interventions/edit/?name={SMOKING}", "Remove", f"Removed “{SMOKING}”"),
    ):
        page.goto(path)
        page.get_by_role("button", name=button).dblclick(delay=60)
        expect(page.locator("#said, .alert-success")).to_contain_text(said)
        page.wait_for_load_state("networkidle")
        expect(page.locator(".alert-danger:visible")).to_have_count(0)
    assert Edit.objects.count() == before + 3
