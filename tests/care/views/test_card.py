from dataclasses import replace

import pytest
from playwright.sync_api import expect

from asthma_portal.audit.models import AuditEvent
from care.actions.flagging import set_flagged_share
from care.audit_events import CareEvent
from curation.actions import edit_draft, publish
from rules.knowledge import Knowledge
from scoring.report.card import Card


@pytest.fixture
def publish_another(program, clinician):
    def publish_it():
        edit_draft(program=program, change=lambda _: Knowledge(), summary="Reset", by=clinician)
        return publish(program=program, note="Starting over.", by=clinician)

    return publish_it


def test_before_any_release_the_page_says_so(client_for, manager):
    assert "No release yet" in client_for(manager).get("/asthma/results/card/").text


def test_a_card_says_who_signed_whom_it_flags_and_what_the_site_has_not_stated(
    release, program, admin, clinician, client_for
):
    set_flagged_share(program=program, percent=5, by=admin)
    file = client_for(admin).get("/asthma/results/card/1/file")

    assert "attachment" in file["Content-Disposition"]
    for words in (
        f"By {clinician} on",
        "“The first review.”",
        "A hospital visit for asthma in the next year, as the site&#39;s column",
        "The site has not said who they are.",
        "The 5% with the highest risk are flagged.",
        "Left out of the model: race.",
    ):
        assert words in file.text


def test_the_card_claims_nothing_about_how_given_scores_were_made(analysis):
    layout = analysis.cohort.layout
    given = replace(layout, columns=replace(layout.columns, risk="vendor_score"))
    own, theirs = (Card(analysis.evaluation(), each).as_document() for each in (layout, given))
    for claim in ("never changes by itself", "The model leans most on", "The site, with Asthma"):
        assert (claim in own, claim in theirs) == (True, False)
    assert "Whoever made the scores in “vendor_score”" in theirs
    assert "left out of the model" not in theirs.lower()


def test_a_later_release_inherits_the_text_and_changing_it_leaves_the_earlier_card(
    release, publish_another, admin, client_for
):
    client = client_for(admin)
    client.post("/asthma/results/card/1/text/", {"owner": "The first committee"})
    publish_another()
    assert "The first committee" in client.get("/asthma/results/card/").text

    for _ in range(2):
        client.post("/asthma/results/card/2/text/", {"owner": "The second committee"})

    first, second = (client.get(f"/asthma/results/card/{number}/").text for number in (1, 2))
    assert "The first committee" in first
    assert "Replaced by Release 2" in first
    assert "The second committee" in second
    assert AuditEvent.objects.filter(event=CareEvent.CARD_WRITTEN).count() == 2


def test_two_people_write_on_one_card_at_once(release, admin, clinician, page_for, check_axe):
    pages = page_for(admin), page_for(clinician)
    for page in pages:
        page.goto("/asthma/results/card/")
        page.get_by_role("link", name="Edit the site's text").click()
    check_axe(page)
    pages[0].get_by_label("Owner").fill("<b>The committee</b>")
    pages[1].get_by_label("Population").fill("Members of the plan.\nNo infants.")
    for page in pages:
        page.get_by_role("button", name="Save").dblclick()
        expect(page.get_by_text("The card's text is saved.")).to_be_visible()

    expect(page.get_by_text("<b>The committee</b>")).to_be_visible()
    expect(page.locator("#brief").get_by_text("No infants.")).to_be_visible()
    check_axe(page)
