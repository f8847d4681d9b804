"""The demo's past: a release a year or more ago, and refreshes last week and today."""

from datetime import date, timedelta
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.utils import timezone

from asthma_portal.administration import actions as programs
from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent, within
from care.demo.activity import work_the_list
from care.models import Worklist
from care.scheduled_refresh import refresh_now
from cohorts.actions import save_cohort
from cohorts.from_records.actions import build_for, pack_built
from cohorts.models import Cohort
from cohorts.records.options import BuildOptions
from cohorts.synthetic import write_extract
from curation.actions import edit_draft, publish
from rules.knowledge import with_suggestions
from rules.knowledge.starter import with_starters_attached
from scoring.actions.analyses import start_analysis
from scoring.models import Analysis

PERSONS = 9_000
YEARS = 5
SEED = 3
PLACES_PER_PERSON = 0.03
MEMBERS = {
    "clinician": ("Demo Clinician", Role.CLINICIAN),
    "manager": ("Demo Manager", Role.CARE_MANAGER),
    "colleague": ("Demo Colleague", Role.CARE_MANAGER),
}
NOTE = "Every suggested mark, with the starter checks and interventions. None is reviewed."


def create_program(extract: Path, progress: Progress = silent, persons: int = PERSONS) -> Program:
    """The OMOP extract that the program is built from stays in the folder `extract`."""
    admin = programs.first_admin()
    places = round(persons * PLACES_PER_PERSON)
    program = Program(name="Asthma demo (synthetic)", slug="demo", capacity=places)
    programs.create_program(program=program, by=admin)
    clinician, *managers = (
        programs.add_member(program=program, username=login, name=name, roles=[role], by=admin)[0]
        for login, (name, role) in MEMBERS.items()
    )
    first, last_week, latest = _cohorts(extract, program, admin, persons, within(progress, 0, 0.3))
    analysis = start_analysis(cohort=first, by=admin)
    run_until_done(analysis.job, within(progress, 0.3, 0.85))
    progress("Publishing, and refreshing with newer data", 0.85)
    _publish(analysis, clinician)
    refresh_now(last_week, admin)
    progress("Enrolling the first patients", 0.9)
    work_the_list(Worklist.objects.get(program=program, is_live=True), managers, clinician)
    progress("Finding this week's events", 0.95)
    refresh_now(latest, admin)
    return program


def restore_extract(extract: Path) -> None:
    """Write the extract again, for a demo that no longer has it."""
    made = User.objects.get(username=programs.FIRST_ADMIN).date_joined
    _write_extract(extract, PERSONS, timezone.localdate(made))


def set_passwords(password: str) -> None:
    """Hashing is slow on purpose, so the logins share one hash as they share the password."""
    logins = User.objects.filter(username__in=[programs.FIRST_ADMIN, *MEMBERS])
    logins.update(password=make_password(password))


def _write_extract(extract: Path, persons: int, today: date) -> date:
    """Write whole years of records, and then this year's up to yesterday, which is returned."""
    end = today - timedelta(1)
    years = YEARS + (end.year == today.year)
    write_extract(extract, persons, SEED, years=years, last_year=end.year, until=end)
    return end


def _cohorts(
    extract: Path, program: Program, admin: User, persons: int, progress: Progress
) -> list[Cohort]:
    """Only the last cohort tells what happened, so the demo has a week of events, not a year."""
    today = timezone.localdate()
    progress("Generating synthetic OMOP records", 0)
    end, year = _write_extract(extract, persons, today), today.year - 1
    days = [date(year - 1, 12, 31), end - timedelta(7), end]
    cohorts: list[Cohort] = []
    for number, day in enumerate(days, start=1):
        progress("Building cohorts from the records", number / (len(days) + 1))
        # A refresh needs only the current rows, and the year whose outcomes have arrived.
        options = BuildOptions(index_date=day, first_year=year - 1 if cohorts else None)
        built = build_for(program, extract, options, silent)
        name = f"Synthetic OMOP extract, {day:%B %-d, %Y}"
        cohort = Cohort(program=program, created_by=admin, name=name)
        happenings = built.happenings if day == end else None
        cohorts.append(save_cohort(cohort, pack_built(cohort, built), built.records, happenings))
    return cohorts


def _publish(analysis: Analysis, clinician: User) -> None:
    binning = analysis.rule_set().binning
    edit_draft(
        program=analysis.program,
        change=lambda draft: with_starters_attached(
            with_suggestions(draft, binning), binning, analysis.cohort.layout
        ),
        summary="Accepted every suggestion",
        by=clinician,
    )
    run_until_done(publish(program=analysis.program, note=NOTE, by=clinician).job)
