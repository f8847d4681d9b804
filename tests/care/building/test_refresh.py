from argparse import ArgumentParser
from dataclasses import replace

import numpy as np
import pytest
from django.db import IntegrityError

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.running import run_job
from care import jobs
from care.actions.cohorts import delete_cohort_everywhere
from care.actions.refreshes import start_refresh, start_undo
from care.actions.tasks import add_note
from care.building import retention
from care.building.retention import delete_unneeded
from care.commands import refresh as command
from care.models import Activity, Enrollment, Entry, Worklist
from care.monitoring.history import findings_of
from care.patients.decision_records import DECISION_RECORD
from care.worklist.listing import Query, WorklistSearch
from cohorts.actions import delete_cohort
from cohorts.models import Cohort
from cohorts.tables import from_frame
from curation.actions import edit_draft, publish
from rules.knowledge import Knowledge, Mark
from rules.sentences import at_a_glance
from scoring.actions.analyses import delete_analysis
from scoring.models import Analysis
from scoring.monitoring.findings import outcomes_in
from scoring.worklist.ranking import Ranking
from tests.examples import COLUMNS, example_frame


def live(program):
    return Worklist.objects.live(program)


def observed(program):
    """Each list's look at a table's own outcomes, by its year."""
    return {own.dated.year: own.looks[0] for own in findings_of(program).lists if own.looks}


def risks(worklist):
    return list(worklist.entries.filter(rank__gt=0).order_by("rank").values_list("patient", "risk"))


def publish_without(item, program, clinician):
    barred = Knowledge((Mark(item, allowed=False),))
    edit_draft(program=program, change=lambda draft: draft | barred, summary="No", by=clinician)
    return publish(program=program, note="One item less.", by=clinician)


def test_a_refresh_and_its_undoing_lose_no_work(
    program, worklist, entry_at, move, admin, manager, next_year, refresh_with, run_jobs
):
    stays, leaves = entry_at(1), entry_at(2)
    for entry in (stays, leaves):
        move(entry, "claim", "enroll", interventions=["Home visit"])
        add_note(entry=entry, by=manager, note="Works nights.")
    work = list(Enrollment.objects.values()), list(Activity.objects.values())
    before, flagged_since = risks(worklist), worklist.flagged_since()

    refresh = refresh_with(next_year(lambda f: f[f["patient_id"] != leaves.patient.record_number]))
    assert risks(live(program)) != before
    assert (refresh.report["patients"], refresh.report["gone"]) == (999, 1)
    assert Analysis.objects.count() == 1
    kept = Entry.objects.live(program, leaves.patient.key)
    assert (kept.rank, kept.name) == (None, leaves.name)
    assert WorklistSearch(live(program), manager).keys(Query("mine"))[1:] == [kept.pk]
    assert (list(Enrollment.objects.values()), list(Activity.objects.values())) == work

    start_undo(refresh=refresh, by=admin)
    run_jobs()
    assert risks(live(program)) == before
    assert live(program).flagged_since() == flagged_since
    assert (list(Enrollment.objects.values()), list(Activity.objects.values())) == work
    assert list(Worklist.objects.history(program)) == [live(program)]
    assert observed(program) == {}
    with pytest.raises(InputError, match="Only the refresh that the worklist shows now"):
        start_undo(refresh=refresh, by=admin)


def test_a_refresh_that_fails_changes_nothing(
    program, worklist, next_year, refresh_with, monkeypatch
):
    few = ["patient_id", "year", "hospital_visit", "name", "clinic", "age", "race", "insurance"]
    refresh = refresh_with(next_year(lambda frame: frame[few]))
    assert "bmi" in refresh.job.reason
    assert "ed_visits" in refresh.job.reason
    assert live(program) == worklist

    def disk_fails(worklist):
        put_live(worklist)
        raise InputError("The disk failed.")

    put_live = jobs.put_live
    monkeypatch.setattr(jobs, "put_live", disk_fails)
    refresh = refresh_with(next_year())
    assert (refresh.job.reason, refresh.applied_at) == ("The disk failed.", None)
    assert live(program) == worklist

    monkeypatch.undo()
    refresh_with(refresh.cohort)
    assert list(Worklist.objects.order_by("pk")) == [worklist, live(program)]


def test_a_release_published_during_a_refresh_is_the_one_that_goes_live(
    program, worklist, admin, clinician, next_year, run_jobs
):
    def publish_once(stage, done):
        if stage == "Checking for drift" and not published:
            item = worklist.release.explainer().rule_set[0].items[0]
            published.append(publish_without(item, program, clinician))

    published, cohort = [], next_year()
    run_job(start_refresh(cohort=cohort, by=admin).job_id, publish_once)
    run_jobs()
    assert (live(program).release, live(program).cohort) == (published[0], cohort)


def test_an_older_refresh_that_runs_late_does_not_win(program, worklist, admin, next_year):
    older, newer = (start_refresh(cohort=next_year(), by=admin) for _ in range(2))
    run_job(newer.job_id)
    run_job(older.job_id)
    assert live(program).refresh == newer


def test_a_decision_keeps_what_was_on_screen_whatever_follows(
    program, worklist, entry_at, move, admin, manager, clinician, client_for, next_year,
    refresh_with, run_jobs,
):  # fmt: skip
    first = refresh_with(next_year())
    on_screen = entry_at(1)
    refresh_with(worklist.cohort)
    decision = move(on_screen, "claim")
    shown = DECISION_RECORD.from_json(decision.shown)
    assert (shown.release, shown.explanation.risk) == (1, on_screen.risk)
    items = shown.explanation.reasons[0].heaviest_first
    assert at_a_glance([each.text for each in items]) == on_screen.first_reason

    address = f"/asthma/worklist/{on_screen.patient.key}/decisions/{decision.pk}/"
    before = client_for(manager).get(address)
    publish_without(shown.explanation.reasons[0].items[0].item, program, clinician)
    run_jobs()
    delete_cohort_everywhere(cohort=first.cohort, by=admin)
    with pytest.raises(InputError, match="release"):
        delete_analysis(analysis=worklist.release.analysis, by=admin)
    after = client_for(manager).get(address)
    assert after.context["shown"] == before.context["shown"] == shown
    assert shown.explanation.reasons[0].items[-1].value in after.text


def test_only_a_past_cohort_can_be_deleted(program, worklist, admin, next_year, refresh_with):
    past, current = refresh_with(next_year()), refresh_with(next_year())
    with pytest.raises(InputError, match="1 worklist"):
        delete_cohort_everywhere(cohort=current.cohort, by=admin)
    delete_cohort_everywhere(cohort=past.cohort, by=admin)
    with pytest.raises(InputError, match="has been deleted"):
        start_undo(refresh=current, by=admin)


def test_a_cohort_cannot_go_while_a_worklist_has_its_names(
    worklist, admin, next_year, refresh_with, client_for
):
    past, current = (refresh_with(next_year()).cohort for _ in range(2))
    with pytest.raises(IntegrityError, match="details_go_with_their_cohort"):
        delete_cohort(cohort=past, by=admin)

    def delete(cohort):
        return client_for(admin).post(f"/asthma/cohorts/{cohort.pk}/delete/", follow=True).text

    assert "cannot be deleted, because it is used by 1 worklist" in delete(current)
    assert not live(worklist.program).entries.filter(name="").exists()
    assert "A year on is deleted." in delete(past)


def test_deleting_a_past_cohort_leaves_only_its_ranks_and_risks(
    program, worklist, entry_at, admin, manager, client_for, next_year, refresh_with
):
    def two_years_on(frame):
        return frame.assign(year=frame["year"] + 1)

    cohort = refresh_with(
        next_year(lambda frame: frame.assign(name="Gone For Good " + frame["patient_id"]))
    ).cohort
    past, on_screen = live(program), entry_at(1)
    before = risks(past)
    refresh_with(worklist.cohort)
    delete_cohort_everywhere(cohort=cohort, by=admin)

    assert "gone for good" not in str(list(Entry.objects.values())).casefold()
    assert not past.entries.exclude(first_reason="").exists()
    kept = Worklist.objects.get(pk=past.pk).ranking().table
    assert [*kept.values, *kept.details] == []
    assert not StoredFile.objects.filter(pk=past.ranking_file_id).exists()
    assert risks(past) == before

    late = {"entry": on_screen.pk, "verb": "decide", "move": "claim"}
    address = f"/asthma/worklist/{on_screen.patient.key}/act/"
    assert "worklist has changed" in client_for(manager).post(address, late, follow=True).text
    late = {"entries": on_screen.pk, "action": "claim:"}
    assert "no longer on" in client_for(manager).post("/asthma/worklist/several/", late).text
    refresh_with(next_year(two_years_on))
    assert list(observed(program)) == [2024, 2025]


def test_without_periods_an_earlier_outcome_is_not_taken_for_one_that_arrived():
    def without_periods(frame):
        return from_frame(frame.drop(columns="year"), replace(COLUMNS, period=None))

    frame = example_frame(400)
    table = without_periods(frame)
    ranking = Ranking.of(table.take(~table.labelled), np.full(100, 0.1))
    assert set(outcomes_in(table, ranking)) == {-1}
    arrived = without_periods(frame.fillna({"hospital_visit": 1}))
    assert outcomes_in(arrived, ranking).sum() == 100


def test_outcomes_that_arrive_are_set_beside_the_risks(program, worklist, next_year, refresh_with):
    top = list(worklist.entries.filter(rank__lte=30).order_by("rank").select_related("patient"))
    had_it = [entry.patient.record_number for entry in top[:6]]

    def with_outcomes(frame):
        in_2024 = frame["year"] == 2024
        frame.loc[in_2024, "hospital_visit"] = frame["patient_id"].isin(had_it).astype(int)
        return frame[~(in_2024 & (frame["patient_id"] == top[-1].patient.record_number))]

    refresh_with(next_year(with_outcomes))
    bands = list(observed(program)[2024].bands.values())
    assert bands[0].expected == pytest.approx(sum(entry.risk for entry in top[:-1]))
    wanted = [(29, 6), (70, 0), (200, 0), (700, 0)]
    assert [(each.known, each.observed) for each in bands] == wanted


def test_data_that_lacks_some_patients_takes_no_outcome_or_clinic_away(
    program, worklist, entry_at, move, manager, next_year, refresh_with
):
    def with_annex(frame):
        return frame.assign(clinic=frame["clinic"].mask(frame.index < 200, "Annex"))

    refresh_with(next_year(with_annex))
    before, leaver = observed(program), live(program).entries.get(name__endswith=" 00007")
    move(entry_at(leaver.rank), "claim")
    refresh_with(next_year(lambda frame: frame[frame.index >= 200]))
    assert live(program).size == 950
    assert observed(program)[2024] == before[2024]
    annex = live(program).group_tokens()["Clinic", "Annex"].strip("|")
    found = WorklistSearch(live(program), manager).keys(Query("everyone", groups=[annex]))
    assert [Entry.objects.get(pk=key).patient for key in found] == [leaver.patient]


def test_workers_that_tidy_at_once_do_not_trip_over_each_other(
    program, worklist, next_year, refresh_with, monkeypatch
):
    def after_a_rival(entries):
        monkeypatch.undo()
        delete_unneeded(program)
        return delete_lines(entries)

    refresh_with(next_year())
    Worklist.objects.filter(is_live=True).update(is_live=False, went_live_at=None)
    files, delete_lines = StoredFile.objects.count(), retention._delete_lines
    monkeypatch.setattr(retention, "_delete_lines", after_a_rival)
    delete_unneeded(program)
    assert (list(Worklist.objects.all()), StoredFile.objects.count()) == ([worklist], files - 1)


def test_the_command_reads_a_file_and_reports_drift(program, worklist, member, tmp_path, capsys):
    def refresh_from(frame, *options):
        frame.to_csv(file := tmp_path / "today.csv", sep=";", index=False)
        command.add_arguments(parser := ArgumentParser())
        command.run(parser.parse_args([str(file), *options]))
        return capsys.readouterr().out

    today = example_frame(seed=2).query("year == 2024").drop(columns="hospital_visit")
    with pytest.raises(InputError, match="patient_id"):
        refresh_from(today.drop(columns="patient_id"))
    member("second", "admin")
    with pytest.raises(InputError, match="Give --user, one of: admin, second"):
        refresh_from(today)
    assert (live(program), Cohort.objects.count()) == (worklist, 1)

    heavier = today.assign(bmi=today["bmi"] + 4).rename(columns=str.upper)
    said = refresh_from(heavier, "--user", "second", "--as-of", "2025-01-31")
    assert "1,000 patients" in said
    assert "Drift in BMI: mean 2" in said
    assert (live(program).as_of, live(program).refresh.by.username) == ("Jan 31, 2025", "second")
