from argparse import ArgumentParser
from datetime import date, timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage

from asthma_portal.audit.models import AuditEvent
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from care.actions.cohorts import delete_cohort_everywhere
from care.actions.refreshes import start_undo
from care.building import retention
from care.commands import refresh as command
from care.models import Entry, Worklist
from care.models.past_risks import risk_history
from cohorts.models import Cohort, Patient
from scoring.models import Analysis
from scoring.monitoring.lists import FollowedList
from tests.examples import example_frame


@pytest.fixture(autouse=True)
def one_undo(monkeypatch):
    monkeypatch.setattr("care.models.worklists.UNDOS_KEPT", 1)


@pytest.fixture
def week(worklist, tmp_path):
    """week(3) runs the command on that week's patients. Returns the live worklist."""

    def refresh(number, change=lambda frame: frame, *options):
        frame = example_frame(seed=number).query("year == 2024").drop(columns="hospital_visit")
        change(frame).to_csv(file := tmp_path / f"week{number}.csv", index=False)
        command.add_arguments(parser := ArgumentParser())
        day = date(2025, 1, 1) + timedelta(weeks=number)
        command.run(parser.parse_args([str(file), "--as-of", str(day), *options]))
        return Worklist.objects.live(worklist.program)

    return refresh


def now(worklist):
    return Worklist.objects.get(pk=worklist.pk)


def risks(worklist):
    return dict(worklist.entries.filter(rank__gt=0).values_list("patient", "risk"))


def without_the_first(frame):
    return frame[frame["patient_id"] != "00000"]


def test_old_lists_are_packed_and_every_risk_stays(worklist, week, manager, client_for):
    shown = [risks(worklist), risks(first := week(1))]
    on_screen, followed = first.entries.get(rank=1), FollowedList.of(first.ranking())
    shown += [risks(week(2, without_the_first)), risks(week(3))]

    lists = Worklist.objects.history(worklist.program)
    assert [each.is_packed for each in lists] == [True, True, False, False]
    for patient in Patient.objects.filter(record_number__regex="00$|119$|120$"):
        had = [own[patient.pk] for own in shown if patient.pk in own]
        assert [each["risk"] for each in risk_history(patient.pk)] == had
    assert [each.entries.count() for each in lists] == [0, 1, 999, 1_000]
    packed = now(first).ranking()
    assert "name" not in packed.table.details
    assert "bmi" not in packed.table.values
    assert followed.facts.subgroups
    assert FollowedList.of(packed).to_bytes() == followed.to_bytes()

    late = {"entry": on_screen.pk, "verb": "decide", "move": "claim"}
    address = f"/asthma/worklist/{on_screen.patient.key}/act/"
    page = client_for(manager).post(address, late, follow=True)
    assert "worklist has changed" in page.text
    assert len(page.context["risks"]) == 4


def test_only_idle_cohorts_that_the_command_brought_are_deleted(
    worklist, week, admin, next_year, refresh_with
):
    uploaded, analyzed = refresh_with(next_year()).cohort, week(1).cohort
    settings = worklist.release.analysis.stored_settings
    Analysis.objects.create(
        program=worklist.program, cohort=analyzed, stored_settings=settings, by=admin
    )
    chosen = refresh_with(week(2).cohort).cohort
    plain = week(3).cohort
    with pytest.raises(InputError, match="held back"):
        week(4, lambda frame: frame[:500])
    whole = [week(5).cohort, week(6).cohort]
    assert set(Cohort.objects.all()) == {worklist.cohort, uploaded, analyzed, chosen, *whole}
    assert not StoredFile.objects.filter(pk=plain.file_id).exists()
    lines = AuditEvent.objects.filter(event="cohorts.deleted")
    assert [each.who for each in lines] == ["the server"] * 2


def test_someone_who_left_long_ago_has_their_name_when_an_event_comes(worklist, week):
    def with_death(frame):
        return frame.assign(died=np.where(frame.index == 3, "2025-01-28", None))

    week(1, lambda frame: frame.assign(died=None), "--death-date", "died")
    for number in (2, 3):
        week(number, lambda frame: without_the_first(frame).assign(died=None))
    line = week(4, with_death).entries.get(patient__record_number="00000")
    assert (line.rank, line.name) == (None, "Synthetic Patient 00000")
    assert line.patient.events.get().kind == "death"


def test_undoing_stops_at_a_packed_list(worklist, week, admin, run_jobs):
    week(1)
    second = week(2)
    wanted = risks(second), second.flagged_since()
    start_undo(refresh=week(3).refresh, by=admin)
    run_jobs()
    back = Worklist.objects.live(worklist.program)
    assert (risks(back), back.flagged_since()) == wanted
    with pytest.raises(InputError, match="refreshes can be undone"):
        start_undo(refresh=back.refresh, by=admin)
    assert len(risk_history(back.entries.get(rank=1).patient_id)) == 3


def test_packing_survives_a_stop_and_a_damaged_file(worklist, week, monkeypatch):
    first = week(1)
    default_storage.delete(first.ranking_file.key)
    with monkeypatch.context() as stopped:
        stopped.setattr(retention, "_delete_lines", lambda entries: None)
        week(2)
        patient = week(3).entries.get(rank=1).patient_id
    before = risk_history(patient)
    assert (now(first).is_packed, first.entries.count(), len(before)) == (True, 1_000, 4)
    retention.pack_old_lists(worklist.program)
    assert (first.entries.count(), risk_history(patient)) == (0, before)


def test_deleting_a_packed_lists_cohort_takes_its_last_names_and_subgroups(
    worklist, week, admin, next_year, refresh_with
):
    uploaded = refresh_with(next_year()).cohort
    old = Worklist.objects.live(worklist.program)
    week(60, without_the_first)
    week(61, without_the_first)
    assert [each.name for each in old.entries.all()] == ["Synthetic Patient 00000"]
    delete_cohort_everywhere(cohort=uploaded, by=admin)
    table = now(old).ranking().table
    assert [*table.values, *table.details, *(each.name for each in old.entries.all())] == [""]
    assert len(risk_history(old.entries.get().patient_id)) == 2


def test_an_old_cohort_that_is_chosen_by_mistake_and_undone_keeps_its_past(
    worklist, week, admin, next_year, refresh_with, run_jobs
):
    old = refresh_with(next_year()).cohort
    week(60, without_the_first)
    week(61, without_the_first)
    leaver = Patient.objects.get(record_number="00000").pk
    before = risk_history(leaver)
    mistake = refresh_with(old)
    assert (len(before), risk_history(leaver)) == (2, before)
    start_undo(refresh=mistake, by=admin)
    run_jobs()
    assert risk_history(leaver) == before
    assert Entry.objects.filter(patient=leaver, worklist__in_history=True).get().name
