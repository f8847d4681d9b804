"""Monitoring through real refreshes, undos and pages."""

import csv
import io
from dataclasses import replace
from datetime import date, timedelta

import pytest

from asthma_portal.files.models import StoredFile
from care.actions.cohorts import delete_cohort_everywhere
from care.actions.refreshes import start_undo
from care.models import Activity, Monitoring, Worklist
from care.monitoring import history, watching
from care.monitoring.history import findings_of, outcome_history
from care.scheduled_refresh import summary
from cohorts.actions import pack, save_cohort, store_cohort
from cohorts.happenings import SCHEMA, Happenings
from cohorts.models import Cohort
from cohorts.outcome_history import ED, WATCHED
from cohorts.tables import from_frame
from curation.actions import move_draft, publish
from tests.cohorts.test_outcome_history import ZERO, history_of
from tests.examples import COLUMNS, example_frame
from tests.fixtures.analyses import finished_analysis

IDS = [f"{number:05}" for number in range(1_000)]
PAGE = "/asthma/results/monitoring/"


@pytest.fixture
def records(worklist, program, admin, refresh_with):
    """records(day, visits) refreshes with data that watches the 100 days up to a day from ZERO."""
    frame = example_frame()
    table = from_frame(frame[frame["year"] == 2024], COLUMNS)

    def refresh(day, visits=()):
        rows = [(id, WATCHED, day - 100, day) for id in IDS]
        outcomes = history_of([*rows, *((id, ED, on, on) for id, on in visits)])
        cohort = Cohort(program=program, created_by=admin, name="Records")
        data = pack(cohort, table, ZERO + timedelta(day))
        happenings = Happenings((), SCHEMA.empty_table(), outcomes).to_bytes()
        return refresh_with(save_cohort(cohort, data, happenings=happenings))

    return refresh


def rows_of(response):
    return list(csv.reader(io.StringIO(response.content.decode("utf-8-sig"))))


def test_a_slip_is_met_everywhere_and_goes_with_its_refresh(
    program, records, admin, manager, client_for, run_jobs
):
    client = client_for(admin)
    assert "no dates of visits" in client.get(PAGE).text
    records(10)
    assert "followed long enough" in client.get(PAGE).text
    refresh = records(95, [(id, 20) for id in IDS[::2]])
    words = "500 of those not enrolled had the outcome"
    assert words in summary(refresh)
    for path in ("/asthma/", "/asthma/refresh/", PAGE, "/asthma/results/card/"):
        assert words in client.get(path, follow=True).text, path
    assert words not in client_for(manager).get("/asthma/worklist/").text
    wanted = ["2024-12-31", "1", "3", "Everyone", "observed", "500", "", ""]
    assert wanted in rows_of(client.get(PAGE, {"download": ""}))
    chosen = client.get(PAGE, {"months": 1, "group": "Race: Black", "listed": "gone"}).text
    assert "Race: Black, not enrolled: 1 month" in chosen

    start_undo(refresh=refresh, by=admin)
    run_jobs()
    assert "slipped." not in client.get("/asthma/", follow=True).text
    assert outcome_history(program).until == ZERO + timedelta(10)
    assert [each.dated for each in findings_of(program).lists] == [
        date(2024, 12, 31),
        date(2025, 1, 11),
    ]
    records(11)
    assert not Monitoring.objects.filter(worklist__refresh=refresh).exists()


def test_outcomes_outlive_their_cohorts_and_only_a_few_files_are_kept(
    program, worklist, records, entry_at, move, admin, client_for, monkeypatch
):
    monkeypatch.setattr(watching, "UNDOS_KEPT", 1)
    monkeypatch.setattr("care.models.worklists.UNDOS_KEPT", 1)
    enrolled = entry_at(1).patient.record_number
    move(entry_at(1), "claim", "enroll")
    Activity.objects.update(at="2025-01-15T12:00Z")
    first = records(80, [(enrolled, 5), (enrolled, 30)])
    records(85, [(enrolled, 5), (enrolled, 30)])
    delete_cohort_everywhere(cohort=first.cohort, by=admin)
    records(185, [("00500", 150)])
    oldest, *others = findings_of(program).lists
    assert len(others) == 2
    assert (oldest.looks[6].everyone.known, oldest.looks[6].everyone.observed) == (1_000, 2)
    assert oldest.reach["Everyone on the list"].enrolled.count == 1
    assert StoredFile.objects.filter(name="outcomes").count() == 2

    def shown(**dates):
        lines = rows_of(client_for(admin).get("/asthma/results/", dates | {"download": "csv"}))
        return {(name, measure): value for *_, name, measure, value in lines}

    assert shown()["Everyone on the list", "ed_visits"] == "3"
    january = shown(start="2025-01-01", end="2025-01-31")
    assert january["Everyone on the list", "patient_years"] == f"{31_000 / 365.25:.2f}"
    assert january["Since enrolling", "ed_visits"] == january["Enrolled", "patients"] == "1"
    assert shown(start="2025-02-01")["Enrolled", "patients"] == "0"

    # Nobody was watched from day 186 to 199, so no list is followed past them.
    records(400)
    assert 12 not in findings_of(program).lists[0].looks


def test_visits_that_count_by_another_diagnosis_are_not_the_models_outcome(
    program, records, admin, client_for, monkeypatch
):
    records(35)
    monkeypatch.setattr(history, "definition_of", lambda cohort: "any")
    records(95, [(id, 50) for id in IDS])
    assert list(findings_of(program).lists[0].looks) == [1]
    assert "no complete, dated outcomes after Feb 5, 2025" in client_for(admin).get(PAGE).text


def test_a_tables_last_visits_are_followed_and_said_to_be_no_more(
    program, worklist, admin, refresh_with, client_for
):
    frame = example_frame().query("year == 2024")
    frame = frame.assign(visit=frame["patient_id"].map({"00001": "2025-01-10"}))
    table = from_frame(frame, replace(COLUMNS, last_hospital_visit="visit"))
    as_of = date(2025, 2, 3)
    refresh_with(store_cohort(table=table, name="Weekly", program=program, by=admin, as_of=as_of))
    assert findings_of(program).lists[0].looks[1].everyone.observed == 1
    assert "only if that column lists" in client_for(admin).get(PAGE).text
    lines = rows_of(client_for(admin).get("/asthma/results/?download"))
    assert ["", "", "hospital", "Everyone on the list", "listed_visits", "1"] in lines
    assert "Admissions" not in client_for(admin).get("/asthma/results/").text


def test_a_tables_outcomes_count_only_once_their_year_is_over(
    program, worklist, next_year, refresh_with
):
    so_far = next_year()
    Cohort.objects.filter(pk=so_far.pk).update(created_at="2025-06-30T12:00Z")
    refresh_with(so_far)
    assert findings_of(program).lists[0].looks == {}
    refresh_with(next_year())
    assert findings_of(program).lists[0].looks[0].everyone.known == 1_000


def test_results_between_dates_and_as_a_safe_file(worklist, entry_at, move, admin, client_for):
    move(entry_at(1), "claim", "enroll", interventions=["=HYPERLINK(1)"])
    client, today = client_for(admin), str(date.today())
    lines = rows_of(client.get("/asthma/results/", {"start": today, "download": "csv"}))
    assert [today, "", "interventions", "'=HYPERLINK(1)", "planned", "1"] in lines
    assert "HYPERLINK" not in client.get("/asthma/results/", {"end": "2020-01-01"}).text
    for bad, words in (({"start": "soon"}, "valid date"), ({"start": today}, "before the first")):
        assert words in client.get("/asthma/results/", bad | {"end": "2020-01-01"}).text


def test_lists_from_before_monitoring_are_followed_too(
    program, worklist, records, admin, client_for
):
    Monitoring.objects.all().delete()
    band = {"name": "Top 3%", "patients": 30, "known": 29, "with_outcome": 6}
    band |= dict.fromkeys(("predicted", "observed", "low", "high"), 0.2)
    Worklist.objects.update(observed=[{"as_of": "Dec 31, 2023", "release": 1, "bands": [band]}])
    assert "29 of 30" in client_for(admin).get("/asthma/results/").text
    assert "No list is being followed" in client_for(admin).get(PAGE).text
    records(40, [("00001", 3)])
    assert findings_of(program).lists[0].looks[1].everyone.observed == 1


def test_publishing_another_analysis_compares_the_models_and_follows_it_afresh(
    program, worklist, next_year, admin, clinician, client_for, run_jobs
):
    client = client_for(clinician)
    assert "publish/models/" not in client.get("/asthma/workbench/publish/").text
    analysis = finished_analysis(next_year(), admin, {})
    move_draft(analysis=analysis, by=clinician)
    assert "publish/models/" in client.get("/asthma/workbench/publish/").text
    before, after = (set(each.ranking().table.ids[:100]) for each in (worklist, analysis))
    page = client.get("/asthma/workbench/publish/models/")
    assert "On rows that neither has seen" in page.text
    assert f"<b>{len(after - before)}</b> would be new" in page.text
    coming, going = page.context["moves"][:2]
    assert coming.id in after - before
    assert going.places[0][0] <= 100 < going.places[1][0]
    publish(program=program, note="A year on.", by=clinician)
    run_jobs()
    assert "cannot be compared" in client.get("/asthma/workbench/releases/1/models/").text
    old, new = findings_of(program).lists
    assert (list(old.looks), new.looks, new.analysis) == ([0], {}, analysis.pk)
    assert "own outcome" in client.get("/asthma/results/card/1/").text
    assert "own outcome" not in client.get("/asthma/results/card/2/").text
