import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from curation.actions import undo
from rules.items import Item
from rules.knowledge import Check, read_knowledge
from tests.curation.desk import ROOT, bench_of
from tests.examples import example_frame

NEW, NAME = "checks/edit/", "Young and often in the ED"
EDIT = f"{NEW}?name={NAME}"
YOUNG = (("age", "up_to", "17"), ("ed_visits", "above", "1"))
ITEMS = (Item("age", up_to=17), Item("ed_visits", above=1))


def rows(*conditions):
    return dict(zip(("feature", "test", "value"), zip(*conditions, strict=True), strict=True))


@pytest.fixture
def written(desk):
    return desk.send(NEW, name=NAME, urgent="on", another="Call", **rows(*YOUNG))


def test_typing_counts_who_fits_and_saves_nothing(desk):
    fitting = example_frame().query("age <= 17 and ed_visits > 1")
    past = fitting["hospital_visit"].dropna()
    said = desk.send(NEW, htmx=True, **rows(*YOUNG))
    assert f"{len(fitting) - len(past)} of 1,000 patients fit" in said
    assert f"({past.sum()} of {len(past)})" in said
    assert not desk.bench.knowledge.checks


def test_a_check_is_drafted_exported_and_undone(desk, written, clinician):
    assert desk.bench.knowledge.checks == (Check(NAME, ITEMS, ("Call",), urgent=True),)
    assert "Age is less than 18 and 2 or more ED visits" in written
    assert f"Check: {NAME}" in desk.read("publish/")
    exported = read_knowledge(desk.client.get(f"{ROOT}file/export/").content)
    assert exported.entries == desk.bench.knowledge.entries
    desk.send(EDIT, remove="")
    assert not desk.bench.knowledge.checks
    undo(program=desk.program, by=clinician)
    assert desk.bench.knowledge.check(NAME).items == ITEMS


@pytest.mark.parametrize(
    ("conditions", "problem"),
    [
        ([("", "above", "")], "needs at least one condition"),
        ([("", "above", "3")], "Choose a feature"),
        ([("age", "above", "")], "needs a short value"),
        ([("age", "above", "1,5")], "is not a number"),
        ([("age", "above", "inf")], "is not a number"),
        ([("age", "value", "old")], "needs a number"),
        ([("insurance", "above", "1")], "and a category"),
        ([("age", "above", "1"), ("age", "above", "2")], "tested twice"),
        ([("age", "up_to", "5"), ("age", "above", "9")], "No value is more than 9 and at most 5"),
    ],
)
def test_a_slip_in_a_condition_is_named(desk, conditions, problem):
    assert problem in desk.send(NEW, name=NAME, **rows(*conditions))
    assert not desk.bench.knowledge.checks


def test_two_clinicians_edit_one_check(desk, other_desk, written):
    mine, clashing = desk.open(EDIT), desk.open(EDIT)
    kept = {"urgent": "on", "interventions": "Call"}
    other_desk.send(EDIT, name="Renamed", **kept, **rows(("race", "value", "Black")))
    assert "race is Black" in clashing(name=NAME, **kept, **rows(YOUNG[0]))
    mine(name=NAME, interventions="Call", **rows(*YOUNG))
    expected = Check("Renamed", (Item("race", values=("Black",)),), ("Call",))
    assert desk.bench.knowledge.checks == (expected,)
    assert "protected features: Race" in desk.read("publish/")


def test_a_name_is_not_taken_twice_but_a_second_click_is_harmless(desk, written):
    assert "already a check" in desk.send(NEW, name=NAME.upper(), **rows(YOUNG[0]))
    assert "Nothing needed" in desk.send(
        NEW, name=NAME, urgent="on", another="Call", **rows(*YOUNG)
    )


def test_an_interventions_conditions_and_name_are_edited_on_its_page(desk, written):
    school_age = rows(("age", "above", "4"), ("age", "up_to", "17"))
    assert "Only if: Age is 5 to 17" in desk.send(
        "interventions/edit/?name=Call", name="Call the school", **school_age
    )
    knowledge = desk.bench.knowledge
    assert knowledge.intervention("Call the school").only_if == (Item("age", 4, 17),)
    assert knowledge.check(NAME).interventions == ("Call the school",)


def test_an_imported_check_that_the_data_cannot_meet_says_so_and_can_be_edited(desk):
    text = b'[[checks]]\nname = "A"\nitems = [{ feature = "saba_orders", above = 2 }]'
    lacking = "the data has no feature “saba_orders”"
    assert lacking in desk.send("file/", file=SimpleUploadedFile("checks.toml", text))
    assert all(lacking in desk.read(path) for path in ("checks/", "publish/", f"{NEW}?name=A"))
    desk.send(f"{NEW}?name=A", name="A", **rows(("saba_orders", "above", "2"), YOUNG[0]))
    assert len(desk.bench.knowledge.check("A").items) == 2


def test_a_starter_check_keeps_its_label_until_it_is_cleared(desk):
    name = "Frequent ED visits"
    assert "Model-written, not reviewed" in desk.send("checks/", starter=name)
    assert "1 model-written check" in desk.read("publish/")
    desk.send(f"{NEW}?name={name}", name=name, **rows(("ed_visits", "above", "2")))
    assert not desk.bench.knowledge.check(name).model_written


def test_writing_a_check_in_a_browser(
    page_for, analysis, clinician, program, check_axe, screenshot
):
    page = page_for(clinician)
    page.goto(f"{ROOT}checks/")
    check_axe(page)
    page.get_by_role("link", name="New check").click()
    page.get_by_label("Name").fill(NAME)
    page.get_by_role("button", name="Add a condition").click()
    for place, (feature, test, value) in enumerate([*YOUNG, ("insurance", "", "Public")]):
        row = page.locator(".condition").nth(place)
        row.get_by_label("Feature").select_option(feature)
        if test:
            row.get_by_label("Test").select_option(test)
        row.get_by_label("Value").fill(value)
    expect(page.locator("#fit")).to_contain_text("insurance is Public")
    screenshot(page, "workbench-check")
    check_axe(page)
    page.get_by_role("button", name="Drop this condition").last.click()
    expect(page.locator("#fit")).not_to_contain_text("insurance")
    page.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("link", name=NAME)).to_be_visible()
    assert bench_of(program).knowledge.checks == (Check(NAME, ITEMS),)
    check_axe(page)


def test_a_ranges_page_says_when_a_starters_implication_is_shown(desk, reviewed):
    number = desk.last_item("steroid_courses")
    assert "For the implication:" in desk.read(f"ranges/{number}/")
    desk.send(f"ranges/{number}/", implication="In my own words.")
    assert "For the implication:" not in desk.read(f"ranges/{number}/")
