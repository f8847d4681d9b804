"""The demo's past: a release a year or more ago, then refreshes by quarter, last week and today."""

from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from django.contrib.auth.hashers import make_password
from django.utils import timezone

from asthma_portal.administration import actions as programs
from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent, within
from care.demo.activity import work_the_list
from care.demo.draw import add_draw
from care.demo.past import enroll_some
from care.models import Worklist
from care.scheduled_refresh import refresh_now
from cohorts.actions import save_cohort
from cohorts.from_records.actions import build_for, pack_built
from cohorts.happenings import SCHEMA, Happenings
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
QUARTERS = 3
DAYS_A_QUARTER = 92
LISTS_WORKED = 2
MEMBERS = {
    "clinician": ("Demo Clinician", Role.CLINICIAN),
    "manager": ("Demo Manager", Role.CARE_MANAGER),
    "colleague": ("Demo Colleague", Role.CARE_MANAGER),
}
NOTE = "Every suggested mark, with the starter checks and interventions. None is reviewed."


def create_program(
    extract: Path, progress: Progress = silent, persons: int = PERSONS, quarters: int = QUARTERS
) -> Program:
    """The OMOP extract that the program is built from stays in the folder `extract`."""
    admin = programs.first_admin()
    places = round(persons * PLACES_PER_PERSON)
    program = Program(name="Asthma demo (synthetic)", slug="demo", capacity=places)
    programs.create_program(program=program, by=admin)
    clinician, *managers = (
        programs.add_member(program=program, username=login, name=name, roles=[role], by=admin)[0]
        for login, (name, role) in MEMBERS.items()
    )
    progress("Generating synthetic OMOP records", 0)
    end = _write_extract(extract, persons, timezone.localdate())
    ago = [*range(quarters * DAYS_A_QUARTER, 0, -DAYS_A_QUARTER), 7, 0]
    days = [date(timezone.localdate().year - 2, 12, 31), *(end - timedelta(each) for each in ago)]
    first, *later, latest = _cohorts(extract, program, admin, days, within(progress, 0, 0.3))
    analysis = start_analysis(cohort=first, by=admin)
    run_until_done(analysis.job, within(progress, 0.3, 0.75))
    _publish(analysis, clinician)
    add_draw(program=program, admin=admin, day=first.as_of)
    for number, cohort in enumerate(later):
        progress("Playing through the program's past year", 0.75 + 0.15 * number / len(later))
        if number < min(quarters, LISTS_WORKED):
            enroll_some(Worklist.objects.get(program=program, is_live=True), managers)
        refresh_now(cohort, admin)
        add_draw(program=program, admin=admin, day=cohort.as_of)
    progress("Enrolling this month's patients", 0.9)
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
    extract: Path, program: Program, admin: User, days: list[date], progress: Progress
) -> list[Cohort]:
    """Each has its outcomes, but only the last has events, so the demo has a week of them."""
    cohorts: list[Cohort] = []
    for number, day in enumerate(days, start=1):
        progress("Building cohorts from the records", number / (len(days) + 1))
        # A refresh needs only the current rows. The last cohort can also be analyzed.
        since = days[0].year if day == days[-1] else day.year
        options = BuildOptions(index_date=day, first_year=since if cohorts else None)
        built = build_for(program, extract, options, silent)
        name = f"Synthetic OMOP extract, {day:%B %-d, %Y}"
        cohort = Cohort(program=program, created_by=admin, name=name)
        told = Happenings.from_bytes(built.happenings or b"")
        told = told if day == days[-1] else replace(told, kinds=(), rows=SCHEMA.empty_table())
        data = pack_built(cohort, built)
        cohorts.append(save_cohort(cohort, data, built.records, told.to_bytes()))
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
