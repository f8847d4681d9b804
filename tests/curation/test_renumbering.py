"""Addresses and open forms, once the draft is on another analysis."""

import re

import pytest

from curation.actions import move_draft
from rules.thresholds import Overrides
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings
from tests.curation.desk import ROOT, text_of


@pytest.fixture
def move_on(cohort, admin, colleague, run_jobs):
    def move():
        settings = Settings(thresholds=Overrides(max_items=2))
        newer = start_analysis(cohort=cohort, by=admin, settings=settings)
        run_jobs()
        move_draft(analysis=newer, by=colleague)

    return move


def test_a_link_opens_the_same_rule_or_says_that_it_is_gone(desk, move_on):
    old, links = desk.bench, []
    for order in ("", "length"):
        listing = desk.client.get(f"{ROOT}rules/", {"order": order}).text
        links += re.findall(r'href="([^"]*/rules/(\d+)/)"', listing)
    move_on()
    numbers = [desk.bench.rule_set.find(old.rule_set[int(number)].items) for _, number in links]
    assert None in numbers
    assert any(now not in (None, int(then)) for now, (_, then) in zip(numbers, links, strict=True))
    for (link, _), number in zip(links, numbers, strict=True):
        response = desk.client.get(link, follow=True)
        if number is None:
            assert "That rule is from another analysis" in text_of(response)
        else:
            assert response.context["line"].number == number


def test_a_form_that_was_open_meanwhile_is_saved_or_quoted(desk, move_on):
    wording = desk.open(f"{desk.feature('bmi').url}wording/")
    item = desk.open(f"ranges/{desk.last_item('smoker')}/")
    longest = (desk.bench.rule_set.members >= 0).sum(axis=1).argmax()
    block = desk.open(f"rules/{longest}/")
    move_on()
    assert "Nothing was saved. You had typed: “Not plausible”." in block(reason="Not plausible")
    wording(label="body mass")
    item(implication="Smoke.")
    assert desk.feature("bmi").label == "Body mass"
    assert desk.feature("smoker").marks[-1].implication == "Smoke."


def test_a_link_to_an_analysis_that_is_gone_opens_no_rule(desk):
    for analysis in (999, 10**30):
        response = desk.client.get(f"{ROOT}analyses/{analysis}/rules/0/", follow=True)
        assert "That rule is from another analysis" in text_of(response)
