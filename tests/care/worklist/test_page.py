"""What the list's page says of events, checks and the age of its data."""

from dataclasses import replace
from datetime import date, timedelta

from django.utils import timezone

from care.actions.contacts import change_contacts
from care.actions.tasks import add_note
from care.models import Activity, Worklist
from care.worklist.facets import Facets
from cohorts.tables import from_frame
from scoring.worklist.ranking import Ranking
from tests.examples import COLUMNS, example_frame

LIST = "/asthma/worklist/"


def visit(entry):
    day, worklist = date(2025, 1, 3), entry.worklist
    happened = {"kind": "ed_visit", "what": "ED visit for asthma", "day": day, "first_day": day}
    entry.patient.events.create(program=worklist.program, worklist=worklist, **happened)


def test_events_show_on_the_first_screen_until_they_are_seen(
    worklist, entry_at, manager, client_for
):
    client, low, quiet = client_for(manager), entry_at(900), entry_at(901)
    visit(low)
    assert "1 patient needs a look</button>: 1 ED visit." in client.get(LIST).text
    page = client.post(LIST, {"view": "attention"})
    assert "<b>ED visit for asthma</b> <span>Jan 3, 2025</span>" in page.text

    form = {"view": "attention", "action": "seen:", "entries": [low.pk, quiet.pk]}
    page = client.post(f"{LIST}several/", form | {"note": "A sprain."}).text
    assert list(Activity.objects.values_list("note", flat=True)) == ["A sprain."]
    assert "Saved for 1 patient." in page
    assert f"Not changed: {quiet.name}" in page
    assert "Nothing needs attention" in page


def test_the_count_of_events_leads_to_them(worklist, entry_at, manager, page_for, check_axe):
    visit(entry := entry_at(900))
    page = page_for(manager)
    page.goto(LIST)
    check_axe(page)
    page.get_by_role("button", name="1 patient needs a look").click()
    page.get_by_label(f"Select {entry.name}").check()
    check_axe(page)
    page.get_by_label("Action", exact=True).select_option(label="Mark as seen")
    page.get_by_role("button", name="Apply").click()
    page.get_by_text("Nothing needs attention").wait_for()


def test_an_urgent_check_lists_an_unflagged_patient(checked, manager, client_for):
    page = client_for(manager).post(LIST, {"check": "Very high BMI", "sort": "-rank"})
    entry, standing = page.context["rows"][0]
    assert (entry.rank > checked.flagged, standing.label) == (True, "To review")
    assert "<b>Urgent:</b> Very high BMI" in page.text


def test_search_finds_notes_and_corrected_numbers(entry_at, manager, listed):
    entry = entry_at(500)
    add_note(entry=entry, by=manager, note="Mold in Zoë's bedroom.")
    change_contacts(entry=entry, by=manager, phone="+1 (801) 555-0007")
    for search in ("zoes MOLD", "8015550007", "(801) 555-0007", f"{entry.name} bedroom"):
        assert listed(manager, search=search) == [entry.patient.record_number]


def test_data_is_stale_after_two_weeks(worklist, manager, client_for):
    for days, is_stale in ((14, False), (15, True)):
        Worklist.objects.update(dated=timezone.localdate() - timedelta(days))
        assert ("This data is stale" in client_for(manager).get(LIST).text) is is_stale


def test_filters_leave_out_what_the_data_lacks(worklist, monkeypatch):
    def filters(frame, groups=(), **columns):
        table = from_frame(frame, replace(COLUMNS, **columns))
        monkeypatch.setattr(worklist, "ranking", lambda: Ranking(table, table.outcome * 1.0))
        worklist.groups = groups
        return {name: list(own) for name, own in Facets.of(worklist, 401).filters.items()}

    frame = example_frame(400)
    adults = filters(frame.assign(age=frame["age"].clip(18, 64)))
    assert adults["age"] == ["18 or older", "18 to 64", "Not known"]
    assert adults["payer"] == ["Private", "Public", "Self-paid", "Not known"]
    bare = filters(frame.drop(columns=["insurance", "age"]), age=None, subgroup=())
    assert not {"age", "payer"} & set(bare)
    assert "payer" not in filters(frame, groups=[["Payer", ["A", "B"]]])
