"""The export command, and what every export says of a patient's contacts."""

import csv
import json
from datetime import timedelta

import pytest
from django.utils import timezone
from pyroaring import BitMap
from python_calamine import CalamineWorkbook

from asthma_portal.audit.models import AuditEvent, Listing, Roster, RosterLine
from asthma_portal.cli import parser_for
from asthma_portal.errors import InputError
from asthma_portal.spreadsheets import to_excel
from care.actions.contacts import change_contacts
from care.actions.enrollments import correct, record_death
from care.actions.tasks import add_note, record_call
from care.models import Event
from care.workflow import Call
from care.worklist.program_work import ProgramWork
from exchange.commands import export as command
from scoring.worklist.files import worklist_jsonl, worklist_lines

FORMULA = '=HYPERLINK("x")'
WORK = ("status", "owner", "tasks", "plan", "events", "draw")


@pytest.fixture
def export(tmp_path):
    def run(what, name):
        path = tmp_path / name
        command.run(parser_for("export").parse_args([what, "--out", str(path)]))
        assert path.stat().st_mode & 0o777 == 0o600
        if name.endswith(".jsonl"):
            return list(map(json.loads, path.read_text().splitlines()))
        if name.endswith(".xlsx"):
            sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
            header, *rows = sheet.to_python()
            return [dict(zip(header, row, strict=True)) for row in rows]
        return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))

    return run


def test_a_line_is_that_of_analyze_and_the_work(checked, entry_at, move, export):
    today, entry = timezone.localdate(), entry_at(2)
    move(entry, "claim", "enroll", interventions=[FORMULA])
    happened = {"kind": "stay", "what": "Hospital stay", "day": today, "first_day": today}
    Event.objects.create(
        program=checked.program, patient=entry.patient, worklist=checked, **happened
    )

    lines = export("worklist", "list.jsonl")
    work = [{key: line.pop(key) for key in WORK} for line in lines]
    analysis = checked.release.analysis
    analyzed = worklist_lines(
        analysis.ranking(), analysis.risk_model(), checked.release.explainer()
    )
    assert lines == list(map(json.loads, worklist_jsonl(analyzed).splitlines()))
    due = str(today + timedelta(14))
    assert work[1] == {
        "status": "enrolled",
        "owner": "manager",
        "tasks": [{"name": "Check in", "due": due, "owner": "manager"}],
        "plan": [{"intervention": FORMULA, "done": False}],
        "events": [{"kind": "stay", "date": str(today), "what": "Hospital stay"}],
        "draw": None,
    }
    urgent = [n for n, line in enumerate(lines) if "Very high BMI" in str(line["checks"])]
    assert [n for n, own in enumerate(work) if own["status"]] == sorted({*range(100), *urgent})
    logged = AuditEvent.objects.get(event="care.exported")
    shown = BitMap.deserialize(RosterLine.objects.get(event=logged).roster.patients)
    assert (logged.by.username, len(shown), Listing.objects.count()) == ("admin", 1000, 0)

    for name, plan in (("list.csv", f"'{FORMULA}"), ("list.xlsx", FORMULA)):
        row = export("worklist", name)[1]
        assert (row["id"], row["name"]) == (entry.patient.record_number, entry.name)
        assert [row[key] for key in WORK] == [
            *("enrolled", "manager", f"Check in ({due}, manager)", plan),
            f"Hospital stay ({today})",
            "",
        ]


def test_the_dead_whom_the_data_lacks_are_exported_without_a_rank(
    entry_at, manager, next_year, refresh_with, export
):
    number = (entry := entry_at(1)).patient.record_number
    record_death(entry=entry, by=manager, dated=timezone.localdate())
    refresh_with(next_year(lambda frame: frame[frame["patient_id"] != number]))
    first, *_, last = export("worklist", "list.jsonl")
    assert list(first) == list(last)
    assert [last[key] for key in ("id", "rank", "risk", "status")] == [number, None, None, "died"]
    last = export("worklist", "list.csv")[-1]
    assert [last[key] for key in ("name", "rank", "risk", "flagged")] == [entry.name, "", "", "no"]


def test_activity_has_every_line_and_marks_the_corrected(entry_at, move, manager, export):
    move(entry := entry_at(1), "claim")
    record_call(entry=entry, result=Call.REACHED, by=manager, minutes=12)
    slip = add_note(entry=entry, by=manager, note=FORMULA)
    correct(entry=entry, activity_id=slip.pk, by=manager, note="Wrong patient.")
    change_contacts(entry=entry, by=manager, do_not_contact=True)
    claim, call, note, correction, _ = export("activity", "activity.jsonl")
    assert (claim["status"], claim["task"], claim["release"]) == (
        "contacting",
        "Call the patient",
        1,
    )
    assert (call["by"], call["reason"], call["minutes"]) == ("manager", "Reached", 12)
    assert (note["corrected"], correction["corrects"]) == (True, note["line"])
    rows = export("activity", "activity.csv")
    assert (rows[2]["note"], rows[4]["contacts"]) == (f"'{FORMULA}", "do_not_contact: yes")
    theirs = Roster.objects.having(entry.worklist.program, entry.patient_id)
    assert RosterLine.objects.filter(roster__in=theirs).count() == 2


def test_mistakes_are_named_and_leave_no_file(admin, export, tmp_path):
    before = set(tmp_path.iterdir())
    mistakes = {"list.txt": ".csv, .xlsx, .jsonl", "no/list.csv": "exists", "l.csv": "no worklist"}
    for name, words in mistakes.items():
        with pytest.raises(InputError, match=words):
            export("worklist", name)
    assert set(tmp_path.iterdir()) == before


def test_excel_refuses_what_it_would_cut_off():
    with pytest.raises(InputError, match="Use CSV"):
        to_excel(["id"], [[1] * 16_385])


def test_no_export_has_a_number_that_must_not_be_called(program, entry_at, move, manager):
    def details():
        in_data = [("Name", "A"), ("Home phone", "555-0100"), ("Mobile", "555-0101")]
        return list(ProgramWork(program.pk).details(entry.patient_id, in_data).values())[1:]

    move(entry := entry_at(1), "claim")
    change_contacts(entry=entry, by=manager, phone="555-0199", guardian="B")
    assert details() == ["555-0199", "555-0101", "B"]
    record_call(entry=entry, result=Call.WRONG_NUMBER, by=manager)
    assert details() == ["555-0199 (wrong number)", "555-0101", "B"]
    change_contacts(entry=entry, by=manager, do_not_contact=True)
    assert details() == ["Do not contact", "Do not contact", "B"]
    record_death(entry=entry, by=manager, dated=timezone.localdate())
    assert details() == ["", "", "B"]
