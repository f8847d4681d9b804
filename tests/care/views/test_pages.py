import csv
import io
from dataclasses import replace
from datetime import date, timedelta

from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext
from python_calamine import CalamineWorkbook

from care.actions.cohorts import delete_cohort_everywhere
from care.actions.enrollments import correct, refer
from care.actions.tasks import add_note, record_call
from care.models import Activity, Enrollment, Worklist
from care.results import figures
from care.workflow import Call
from curation.actions import edit_draft, publish
from curation.models import Feedback
from rules.knowledge import Knowledge

LIST = "/asthma/worklist/"
HTMX = {"headers": {"HX-Request": "true"}}
FORMULA = '=HYPERLINK("x")<script>alert(1)</script>'
QUERIES = {"list": 19, "patient": 21, "results": 16}


def address(entry, rest=""):
    return f"{LIST}{entry.patient.key}/{rest}"


def test_pages_take_as_many_queries_however_much_work_they_show(
    entry_at, move, manager, colleague, client_for
):
    def work_on(ranks):
        for rank in ranks:
            by = (manager, colleague)[rank % 2]
            move(entry_at(rank), "claim", "enroll", by=by, interventions=[f"Plan {rank}"])
            add_note(entry=entry_at(1), by=by, note="Called.")

    def queries(path):
        with CaptureQueriesContext(connection) as made:
            assert client.get(path).status_code == 200
        return len(made)

    client = client_for(manager)
    paths = {"list": LIST, "patient": address(entry_at(1)), "results": "/asthma/results/"}
    client.get(LIST)
    for ranks in (range(1, 2), range(2, 12)):
        work_on(ranks)
        assert {name: queries(path) for name, path in paths.items()} == QUERIES


def test_the_audit_log_says_who_saw_a_patient(entry_at, manager, clinician, admin, client_for):
    def seen(entry):
        log = client_for(admin).post(
            "/asthma/audit/", {"patient": entry.patient.record_number}, follow=True
        )
        return [(line.by.username, line.label) for line, _ in log.context["lines"]][::-1]

    client_for(manager).get(LIST)
    client_for(clinician).get(address(entry_at(1)))
    client_for(manager).post(f"{LIST}export/", {"view": "flagged"})
    assert seen(entry_at(1)) == [
        ("manager", "Viewed a page of the worklist"),
        ("clinician", "Viewed a patient"),
        ("manager", "Exported a list of patients"),
    ]
    assert seen(entry_at(26)) == [("manager", "Exported a list of patients")]
    assert seen(entry_at(101)) == []


def test_text_stays_text_in_pages_and_exports(
    entry_at, manager, client_for, next_year, refresh_with
):
    refresh_with(next_year(lambda frame: frame.assign(name=FORMULA + frame["patient_id"])))
    client, entry = client_for(manager), entry_at(1)
    add_note(entry=entry, by=manager, note=FORMULA)
    for path in (LIST, address(entry)):
        assert "&lt;script&gt;alert" in client.get(path).text
        assert "<script>alert" not in client.get(path).text

    query, name = {"view": "flagged", "sort": "rank"}, FORMULA + entry.patient.record_number
    text = client.post(f"{LIST}export/", query).content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["Rank"] for row in rows] == [str(rank) for rank in range(1, 101)]
    assert (rows[0]["Name"], rows[0]["First reason"]) == (f"'{name}", entry.first_reason)
    book = client.post(f"{LIST}export/", query | {"format": "xlsx"}).content
    opened = CalamineWorkbook.from_filelike(io.BytesIO(book))
    sheet = opened.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert sheet[1][:3] == [1, entry.patient.record_number, name]


def test_the_patient_page_explains_and_takes_feedback(worklist, entry_at, manager, client_for):
    client, entry = client_for(manager), entry_at(1)
    page = client.get(address(entry))
    (rule, reason), *_ = shown = page.context["reasons"]
    assert 1 <= len(shown) <= 3
    outside, disclosed = page.text.split("How these reasons were found")
    assert "mined from" in disclosed
    assert "mined from" not in outside
    assert "supports your decision" in page.text
    assert "This patient is not flagged" not in page.text
    assert "A rule can still fit someone at low risk" in client.get(address(entry_at(101))).text

    others = client.get(address(entry, "rules/")).context
    assert others["page"].paginator.count == page.context["other_rules"]
    assert not {each for each, _ in shown} & set(others["page"])
    suggested = page.context["suggested"] + [n for _, names in others["rules"] for n in names]
    assert len(suggested) == len(set(suggested)) > 0

    sent = {"entry": entry.pk, "rule": rule, "verdict": "wrong"}
    assert client.post(address(entry, "feedback/"), sent | {"rule": 10**9}).status_code == 404
    client.post(address(entry, "feedback/"), sent)
    assert [each.items for each in Feedback.objects.open(worklist.program)] == [
        tuple(each.item for each in reason.items)
    ]


def test_model_written_text_is_labelled_until_a_clinician_has_reviewed_it(
    program, entry_at, move, manager, clinician, client_for, run_jobs
):
    def reviewed(draft):
        library = (replace(each, model_written=False) for each in draft.interventions)
        checks = (replace(each, model_written=False) for each in draft.checks)
        return replace(draft, interventions=tuple(library), checks=tuple(checks))

    client, entry, label = client_for(manager), entry_at(1), ">Model-written<"
    first, *others = client.get(address(entry)).context["suggested"]
    decision = move(entry, "claim", interventions=[first, "Home visit by the manager"])
    record = address(entry, f"decisions/{decision.pk}/")
    for path in (address(entry), record):
        assert client.get(path).text.count(label) == 1 + len(others)
        assert "What a condition may mean is model-written" in client.get(path).text

    edit_draft(program=program, change=reviewed, summary="Reviewed", by=clinician)
    publish(program=program, note="Reviewed.", by=clinician)
    run_jobs()
    assert "model-written" not in client.get(address(entry)).text.casefold()
    assert label in client.get(record).text


def test_where_no_rule_fits_the_page_says_so(
    program, worklist, entry_at, manager, clinician, client_for, run_jobs
):
    edit_draft(program=program, change=lambda _: Knowledge(), summary="Cleared", by=clinician)
    publish(program=program, note="Nothing is allowed.", by=clinician)
    assert "Build the worklist" in client_for(manager).get(LIST).text
    run_jobs()
    assert entry_at(1).first_reason == "No rule fits."
    assert "No rule fits this patient." in client_for(manager).get(address(entry_at(1))).text


def test_bad_input_is_refused_in_words_and_changes_nothing(entry_at, manager, client_for):
    client, entry = client_for(manager), entry_at(1)
    refusals = {
        "It has already passed": {"verb": "task", "due": "2001-01-01"},
        "more than 10 years": {"verb": "task", "due": "9999-12-31"},
        "Enter a valid date": {"verb": "task", "due": "soon"},
        "at most 5000 characters": {"verb": "note", "note": "x" * 5001},
        "Null characters": {"verb": "plan", "interventions": "a\0"},
        "Date: This field is required": {"verb": "task", "name": "Call"},
        "It is in the future": {"verb": "call", "result": "Reached", "dated": "2999-01-01"},
        "10 years ago": {"verb": "death", "dated": "0001-01-01"},
        "less than or equal to 600": {"verb": "call", "result": "Reached", "minutes": 10**30},
        "ACT is from 5 to 25": {"verb": "score", "test": "ACT", "score": 4},
        "no longer open": {"verb": "complete", "task_id": 10**30},
        "Select a valid choice": {"verb": "decide", "move": "cure"},
        "can no longer be corrected": {"verb": "correct", "activity_id": 10**30, "note": "x"},
        "no longer in the care plan": {"verb": "unplan", "item_id": 10**30},
        "The worklist has changed": {"verb": "note", "note": "x", "entry": entry_at(2).pk},
    }
    for words, form in refusals.items():
        assert words in client.post(address(entry, "act/"), {"entry": entry.pk} | form, **HTMX).text
    assert not Enrollment.objects.exists()
    for query in ({"search": "\0", "page": "-1", "owner": "9" * 30}, {"sort": "x", "page": 999}):
        assert client.post(LIST, query).context["page"].paginator.count == 100


def test_each_of_several_patients_is_changed_or_refused_on_its_own(
    entry_at, move, manager, colleague, client_for
):
    entries = [entry_at(rank) for rank in (1, 2, 3)]
    move(entries[1], "claim", by=colleague)
    form = {"action": "defer:Waiting for a place", "entries": [entry.pk for entry in entries]}
    response = client_for(manager).post(f"{LIST}several/", form, **HTMX)
    assert "Saved for 2 patients" in response.text
    assert f"Not changed: {entries[1].name}. colleague already has" in response.text
    statuses = [entry_at(rank).enrollment.status for rank in (1, 2, 3)]
    assert statuses == ["deferred", "contacting", "deferred"]
    too_many = client_for(manager).post(f"{LIST}several/", form | {"entries": list(range(201))})
    assert "at most 200" in too_many.text


def test_results_of_four_patients_worked_out_by_hand(program, worklist, entry_at, move, manager):
    enrolled, declined, ruled_out, picked = (entry_at(rank) for rank in (1, 2, 3, 500))
    for entry, result in ((enrolled, Call.REACHED), (declined, Call.NO_ANSWER)):
        move(entry, "claim")
        record_call(entry=entry, result=result, by=manager)
    move(enrolled, "enroll", interventions=["Home visit"])
    move(declined, "unreached")
    move(ruled_out, "rule_out")
    slip = move(picked, "claim", "enroll")
    correct(entry=picked, activity_id=slip.pk, by=manager, note="Wrong patient.")
    for entry, days in ((enrolled, 2), (declined, 4)):
        own = Activity.objects.filter(enrollment__patient=entry.patient)
        own.update(at=F("at") + timedelta(days))

    assert [count for _, count in figures.WorkDone(worklist.program).funnel(worklist)] == [
        101,
        4,
        3,
        1,
        1,
    ]
    waits = [(wait.patients, round(wait.median, 1)) for wait in figures.WorkDone(program).waits()]
    assert waits == [(2, 3.0), (1, 2.0)]
    [caseload] = figures.caseloads(program)
    assert (caseload["owner"], caseload["contacting"], caseload["enrolled"]) == ("manager", 1, 1)
    assert figures.interventions_used(program) == [
        {"intervention": "Home visit", "planned": 1, "done": 0}
    ]
    assert sorted(figures.WorkDone(program).closures()) == [
        ("Could not be reached", "", 1),
        ("Not suitable", "In another program", 1),
    ]


def test_results_go_by_the_local_day_on_which_a_call_was_made(
    program, worklist, entry_at, manager, move, settings
):
    settings.TIME_ZONE = "America/Denver"
    for rank, dated in ((1, None), (2, date(2025, 3, 1))):
        move(entry_at(rank), "claim")
        call = record_call(entry=entry_at(rank), result=Call.REACHED, by=manager)
        Activity.objects.filter(pk=call.pk).update(at="2025-03-04 05:00Z", dated=dated)
    Enrollment.objects.update(listed_at="2025-02-28 05:00Z")

    def between(first, last):
        done = figures.WorkDone(program, figures.Dates(date(2025, 3, first), date(2025, 3, last)))
        counts = dict(done.funnel(worklist))
        return counts["Worked on"], counts["Reached"], [wait.median for wait in done.waits()]

    assert between(1, 2) == (1, 1, [2, 2])
    assert between(3, 3) == (1, 1, [4, 4])
    assert between(4, 5) == (0, 0, [])


def test_corrected_lines_count_neither_under_new_nor_in_results(
    program, worklist, entry_at, move, manager, clinician, listed
):
    def undo(entry, *lines):
        for line in lines:
            correct(entry=entry, activity_id=line.pk, by=manager, note="Wrong patient.")

    def counts():
        return len(listed(manager, view="new")), [
            count for _, count in figures.WorkDone(worklist.program).funnel(worklist)
        ]

    noted, enrolled = entry_at(500), entry_at(501)
    note = add_note(entry=noted, by=manager, note="Called.")
    claim, enroll = move(enrolled, "claim"), move(enrolled, "enroll", interventions=["Spacer"])
    assert counts() == (101, [102, 1, 1, 1, 1])
    undo(noted, note)
    undo(enrolled, enroll, claim)
    assert counts() == (100, [100, 0, 0, 0, 0])
    assert figures.interventions_used(program) == figures.caseloads(program) == []

    note = add_note(entry=noted, by=manager, note="Called.")
    referral = refer(entry=noted, by=clinician, note="Worse.")
    undo(noted, note)
    assert counts() == (101, [101, 0, 0, 0, 0])
    assert entry_at(500).enrollment.listed_at == referral.at


def test_an_export_says_what_the_screen_said_even_after_a_refresh(
    worklist, entry_at, move, manager, clinician, admin, client_for, next_year, refresh_with
):
    def exported():
        text = client.post(f"{LIST}export/", query).content.decode("utf-8-sig")
        return list(csv.DictReader(io.StringIO(text)))

    client, query = client_for(manager), {"search": "patient", "worklist": worklist.pk}
    deferral = move(entry_at(500), "defer")
    referral = refer(entry=entry_at(500), by=clinician, note="Worse.")
    rows = exported()
    assert [(rows[n]["Status"], rows[n]["Referred"]) for n in (99, 100, 499)] == [
        ("To review", ""),
        ("", ""),
        ("Deferred", "Referred"),
    ]
    assert rows[499]["Next step"] == f"Review the referral; Review again on {deferral.due}"
    assert rows[499]["Due"] == str(referral.due)

    refresh_with(next_year())
    assert exported() == rows
    query["worklist"] = Worklist.objects.live(worklist.program).pk
    assert exported() != rows

    refresh_with(next_year())
    delete_cohort_everywhere(cohort=Worklist.objects.get(pk=query["worklist"]).cohort, by=admin)
    assert "Nothing was exported" in client.post(f"{LIST}export/", query, follow=True).text


def test_the_clinic_filter_keeps_patients_whom_a_refresh_lacks(
    worklist, entry_at, move, manager, client_for, next_year, refresh_with
):
    move(entry := entry_at(1), "claim")
    clinic = dict(entry.details)["Clinic"]
    refresh_with(next_year(lambda frame: frame[frame["patient_id"] != entry.patient.record_number]))
    query = {"view": "mine", "group_0": clinic, "worklist": worklist.pk}
    page = client_for(manager).post(LIST, query, **HTMX)
    assert [(each.patient, each.rank) for each in page.context["entries"]] == [
        (entry.patient, None)
    ]
    assert f'<option value="{clinic}" selected>' in page.text


def test_what_no_longer_applies_is_refused_in_words(
    entry_at, move, manager, admin, client_for, next_year, refresh_with
):
    gone, closed, claimed = entry_at(1), entry_at(2), entry_at(3)
    move(closed, "rule_out")
    move(claimed, "claim")
    client = client_for(manager)

    def act(entry, **sent):
        return client.post(address(entry, "act/"), {"entry": entry.pk, **sent}, **HTMX).text

    assert "Reopen them first" in act(closed, verb="assign", owner=manager.pk)
    assert "already with manager" in act(claimed, verb="assign", owner=manager.pk)
    assert "Choose an intervention" in act(claimed, verb="plan")

    number = gone.patient.record_number
    refresh = refresh_with(next_year(lambda frame: frame[frame["patient_id"] != number]))
    assert "not in the data" in client.get(address(gone), follow=True).text
    assert client.get(address(gone, "rules/")).status_code == 404
    accept = f"/asthma/refresh/{refresh.pk}/accept/"
    assert "not being held back" in client_for(admin).post(accept, follow=True).text
