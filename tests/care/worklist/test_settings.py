"""The share that is flagged, exclusions and reasons, as an admin sets them on the page."""

import json

import numpy as np
import pytest

from asthma_portal.audit.models import AuditEvent
from care.models import Worklist
from care.monitoring.history import findings_of
from care.patients.reading import Reader
from curation.actions import edit_draft, publish
from rules.items import Item
from rules.knowledge import Knowledge
from scoring.monitoring.lists import FollowedList
from scoring.worklist.flagging import Exclusion, Flagging
from scoring.worklist.ranking import Ranking
from tests.examples import example_frame, example_table

PAGE, LIST = "/asthma/settings/worklist/", "/asthma/worklist/"
CURRENT = example_frame().query("year == 2024").set_index("patient_id")
SAVED = {"percent": "10", "decline_reasons": "No time", "discharge_reasons": "Goals met"}
LOW_OXYGEN = {"name": "On oxygen", "feature": "oxygen_saturation", "test": "up_to", "value": "93"}


@pytest.fixture
def post(admin, client_for, run_jobs):
    def send(verb, fields):
        response = client_for(admin).post(PAGE, {"verb": verb, **fields}, follow=True)
        run_jobs()
        return response.text

    return send


def live():
    return Worklist.objects.get(is_live=True)


def test_a_new_share_reaches_the_list_the_page_and_the_file_and_lasts(
    worklist, post, admin, manager, clinician, listed, entry_at, next_year, refresh_with, run_jobs
):
    since = entry_at(1).flagged_since
    assert "does not have the latest change" in post("save", SAVED | {"percent": "12.5"})
    assert (len(listed(manager)), entry_at(1).flagged_since) == (125, since)
    reader = Reader(worklist.program, admin)
    lines = list(map(json.loads, reader.file("worklist", "jsonl")[0].splitlines()))
    for rank, flagged in ((125, True), (126, False)):
        entry = entry_at(rank)
        assert reader.patient(entry).explanation.flagged is lines[rank - 1]["flagged"] is flagged
        assert bool(entry.first_reason) is flagged
    assert AuditEvent.objects.get(event="care.share_set").details == {"percent": "12.5"}

    assert refresh_with(next_year()).report["flagged"] == 125
    bands = {
        name: band.known
        for name, band in findings_of(worklist.program).lists[-2].looks[0].bands.items()
    }
    assert bands == {"Top 3%": 30, "Rest of the flagged": 95, "Next 20%": 200, "Lowest 68%": 675}
    edit_draft(program=worklist.program, change=lambda _: Knowledge(), summary="", by=clinician)
    publish(program=worklist.program, note="Again.", by=clinician)
    run_jobs()
    assert (live().release.number, live().flagged) == (2, 125)
    post("save", SAVED)
    assert (live().flagged, live().flagging) == (100, {})


def test_the_excluded_give_up_their_places_but_keep_their_enrollment(
    worklist, post, manager, listed, entry_at, move, client_for
):
    by_risk = listed(manager, view="everyone")
    low = set(CURRENT.index[CURRENT["oxygen_saturation"] <= 93])
    assert CURRENT.loc[by_risk[:100], "oxygen_saturation"].isna().any()
    enrolled, untouched = [entry_at(n + 1) for n, id in enumerate(by_risk) if id in low][:2]
    move(enrolled, "claim", "enroll")

    page = post("exclude", LOW_OXYGEN)
    assert f'<td class="num">{len(low)}</td>' in page
    eligible = [id for id in by_risk if id not in low]
    assert listed(manager) == listed(manager, view="new") == eligible[:100]
    assert listed(manager, view="enrolled") == [enrolled.patient.record_number]
    client = client_for(manager)
    found = client.post(LIST, {"search": untouched.patient.record_number, "status": "excluded"})
    assert found.context["entries"][0].patient == untouched.patient
    assert "Excluded: On oxygen" in found.text
    assert "Excluded: On oxygen" in client.get(f"{LIST}{untouched.patient.key}/").text

    assert "already an exclusion" in post("exclude", LOW_OXYGEN | {"name": "on oxygen"})
    post("remove", {"name": "On oxygen"})
    assert "already been removed" in post("remove", {"name": "On oxygen"})
    assert listed(manager, view="everyone") == by_risk
    assert AuditEvent.objects.filter(event__startswith="care.exclusion").count() == 2


def test_reasons_are_tidied_and_offered(worklist, post, manager, client_for):
    post("save", SAVED | {"decline_reasons": " Cost:  too high \r\n\r\nother\r\nCost: too high"})
    offered = client_for(manager).get(LIST).context["bulk_choices"]["Declined"]
    assert list(offered) == ["decline:Cost: too high", "decline:Other"]
    assert live() == worklist


def test_mistakes_are_named_and_change_nothing(worklist, program, post):
    mistakes = {
        "less than or equal to 100": ("save", SAVED | {"percent": "101"}),
        "at most 20 reasons": ("save", SAVED | {"decline_reasons": "x" * 101}),
        "is required": ("exclude", {"name": "Nobody"}),
        "Nobody could meet this": (
            "exclude",
            {"name": "Typo", "feature": "insurance", "test": "value", "value": "Privat"},
        ),
    }
    for words, sent in mistakes.items():
        assert words in post(*sent)
    program.refresh_from_db()
    assert (program.flagging, live()) == ({}, worklist)


def test_exclusions_wait_for_an_analysis(program, admin, client_for):
    program.flagging = {"exclusions": [{"name": "Kept", "items": []}]}
    program.save()
    page = client_for(admin).get(PAGE).text
    assert "once an analysis has finished" in page
    assert "Remove Kept" in page


def test_an_exclusion_from_before_the_first_release_shapes_the_first_list(release, post):
    post("exclude", LOW_OXYGEN)
    excluded = live().entries.exclude(exclusion="").count()
    assert excluded == (CURRENT["oxygen_saturation"] <= 93).sum()


@pytest.mark.parametrize(
    ("percent", "above", "expected"),
    [
        (2, 999, {"Flagged": 80, "Next 20%": 800, "Lowest 78%": 3120}),
        (90, 999, {"Top 3%": 120, "Rest of the flagged": 3480, "Not flagged": 400}),
        (10, 0, {"Excluded": 4000}),
    ],
)
def test_bands_end_where_the_flags_do(percent, above, expected):
    table = example_table()
    flagging = Flagging(percent, (Exclusion("Old", (Item("age", above=above),)),))
    ranking = flagging.applied_to(Ranking.of(table, np.random.default_rng(0).random(len(table))))
    assert {name: len(rows) for name, rows in FollowedList.of(ranking).bands.items()} == expected


def test_an_exclusion_is_added_in_the_browser(worklist, admin, page_for, check_axe, slow_link):
    page = slow_link(page_for(admin))
    page.goto("/asthma/settings/")
    page.get_by_role("link", name="Worklist settings").click()
    page.get_by_label("Name").fill("Self-paid")
    page.get_by_label("Feature").first.select_option("insurance")
    page.get_by_label("Test").first.select_option(label="is")
    page.get_by_label("Value").first.fill("self-paid")
    page.get_by_role("button", name="Add the exclusion").dblclick()
    page.get_by_role("button", name="Remove Self-paid").wait_for()
    assert "already" not in page.inner_text("main")
    check_axe(page)
