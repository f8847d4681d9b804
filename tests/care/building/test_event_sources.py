"""Events from a table's columns and from an extract, by refresh and by publication."""

from dataclasses import replace
from datetime import date

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from asthma_portal.errors import InputError
from asthma_portal.programs.models import User
from asthma_portal.progress import silent
from care.actions.refreshes import start_undo
from care.demo.program import create_program
from care.models import Enrollment, Event, Refresh, Worklist
from care.scheduled_refresh import import_for_refresh, refresh_now
from care.workflow import HOSPITAL_CALL, Status
from cohorts.actions import store_cohort
from cohorts.source_kinds import OMOP
from cohorts.tables import from_frame
from curation.actions import move_draft, publish
from tests.examples import COLUMNS, example_frame
from tests.fixtures.analyses import finished_analysis


def dated(frame, **dates):
    return frame.assign(**{name: frame["patient_id"].map(days) for name, days in dates.items()})


def shown():
    return {(e.patient.record_number, e.kind, str(e.day)) for e in Event.objects.open()}


def test_a_tables_columns_are_named_once_and_then_needed(worklist, program, admin, tmp_path):
    def refresh_from(roles=None, kind=None, **dates):
        frame = dated(example_frame().query("year == 2024"), **dates)
        frame.to_csv(file := tmp_path / "today.csv", index=False)
        cohort = import_for_refresh(file, kind, date(2025, 3, 1), program, admin, silent, roles)
        return refresh_now(cohort, admin)

    roles = {"last_hospital_visit": "visit"}
    with pytest.raises(InputError, match="visit"):
        refresh_from(roles)
    with pytest.raises(InputError, match="their own deaths"):
        refresh_from(roles, kind=OMOP)
    refresh_from(roles, visit={"00001": "20/12/2024"})
    with pytest.raises(InputError, match="“visit” is absent"):
        refresh_from()
    for corrected in ("01/12/2024", "21/12/2024"):
        refresh_from(visit={"00001": corrected})
    assert shown() == set()
    refresh_from(visit={"00001": "03/02/2025"})
    assert shown() == {("00001", "hospital_visit", "2025-02-03")}


def test_a_publication_with_newer_data_raises_its_events_and_never_ranks_the_dead(
    worklist, entry_at, program, admin, clinician, run_jobs
):
    dead = entry_at(1).patient.record_number
    visits = {"00001": "2025-01-10", "00002": "2024-11-01"}
    frame = dated(example_frame(), died={dead: "2025-01-05"}, visit=visits)
    table = from_frame(frame, replace(COLUMNS, death_date="died", last_hospital_visit="visit"))
    cohort = store_cohort(
        table=table, name="Newer", program=program, by=admin, as_of=date(2025, 1, 15)
    )
    move_draft(analysis=finished_analysis(cohort, admin, {}), by=clinician)
    publish(program=program, note="Newer data.", by=clinician)
    run_jobs()
    live = Worklist.objects.live(program)
    assert (live.cohort, live.size) == (cohort, 999)
    assert shown() == {(dead, "death", "2025-01-05"), ("00001", "hospital_visit", "2025-01-10")}


def test_rows_added_to_the_demos_extract_come_even_after_data_that_told_of_no_events(
    db, run_jobs, tmp_path
):
    def append(table, **cells):
        rows = pq.read_table(file := tmp_path / f"{table}.parquet")
        pq.write_table(pa.concat_tables([rows, pa.Table.from_pylist([cells], rows.schema)]), file)

    program, admin = (
        create_program(tmp_path, persons=2_000, quarters=0),
        User.objects.get(username="admin"),
    )
    assert not Worklist.objects.live(program).is_stale
    at_first = shown()
    assert {"ed_visit", "steroid_course"} <= {kind for _, kind, _ in at_first}
    start_undo(refresh=Refresh.objects.first(), by=admin)
    run_jobs()
    assert shown() == set()

    admitted, dead = Enrollment.objects.filter(status=Status.ENROLLED)[:2]
    ids = [each.patient.record_number for each in (admitted, dead)]
    late, today = Worklist.objects.live(program).dated, date.today()
    visit = {"visit_occurrence_id": 10**8, "visit_concept_id": 9201, "visit_start_date": late}
    append("visit_occurrence", person_id=int(ids[0]), **visit)
    append("death", person_id=int(ids[1]), death_date=today)
    refresh_now(import_for_refresh(tmp_path, OMOP, None, program, admin, silent), admin)
    assert shown() == at_first | {(ids[0], "stay", str(late)), (ids[1], "death", str(today))}
    assert HOSPITAL_CALL in {task.name for task in admitted.tasks.all()}
    assert Enrollment.objects.get(pk=dead.pk).has_died
