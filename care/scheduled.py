"""A whole refresh in one process, from file to live worklist, as a scheduler runs it."""

import time
from datetime import date
from pathlib import Path
from typing import TypeVar

from asthma_portal.errors import InputError
from asthma_portal.jobs.models import Job
from asthma_portal.jobs.recovery import recover_lost_jobs
from asthma_portal.jobs.running import run_job
from asthma_portal.programs.models import Program, Role, User
from asthma_portal.progress import Progress, silent
from care.actions.refreshes import release_to_refresh, start_refresh
from care.models import Refresh
from cohorts.actions import import_like
from cohorts.models import Cohort
from cohorts.omop.actions import import_extract, options_like

Choice = TypeVar("Choice")
SECONDS_BETWEEN_LOOKS = 0.2


def program_named(slug: str | None) -> Program:
    return _one_of({program.slug: program for program in Program.objects.all()}, slug, "--program")


def admin_named(username: str | None, program: Program) -> User:
    return _one_of(
        {user.username: user for user in program.members(Role.ADMIN)}, username, "--user"
    )


def import_for_refresh(
    source: Path, omop: bool, as_of: date | None, program: Program, by: User, progress: Progress
) -> Cohort:
    """Reads the new data in the way that the published release's own data was read."""
    like = release_to_refresh(program).analysis.cohort
    name = source.resolve().name
    if omop:
        options = options_like(like, as_of)
        return import_extract(
            source=source, options=options, name=name, program=program, by=by, progress=progress
        )
    if source.is_dir():
        raise InputError(f"{source} is a folder. For an OMOP extract, add --omop.")
    progress("Reading the table", 0)
    data = source.read_bytes()
    return import_like(data=data, like=like.layout, name=name, program=program, by=by, as_of=as_of)


def refresh_now(cohort: Cohort, by: User, progress: Progress = silent) -> Refresh:
    refresh = start_refresh(cohort=cohort, by=by)
    see_through(refresh.job, progress)
    refresh.refresh_from_db()
    return refresh


def see_through(job: Job | None, progress: Progress = silent) -> None:
    """Runs the job here or, if a worker got to it first, waits for it. Raises why it stopped."""
    while job and not job.is_finished:
        if job.is_stopped:
            raise InputError(job.message or "The job was canceled.")
        if job.status == Job.Status.RUNNING:
            time.sleep(SECONDS_BETWEEN_LOOKS)
            recover_lost_jobs()
        run_job(job.pk, progress)
        job.refresh_from_db()


def summary(refresh: Refresh) -> str:
    report = refresh.report
    counts = (
        "The worklist now has {patients:,} patients: {new:,} new, and {gone:,} gone. "
        "{flagged:,} are flagged, {newly_flagged:,} of them newly."
    )
    shifts = ["Drift in {label}: {before}, now {now}.".format(**each) for each in report["shifts"]]
    return "\n".join([counts.format(**report), *report["notices"], *shifts])


def _one_of(choices: dict[str, Choice], name: str | None, option: str) -> Choice:
    if name is None and len(choices) == 1:
        [name] = choices
    if name not in choices:
        raise InputError(f"Give {option}, one of: {', '.join(choices) or 'there are none yet'}.")
    return choices[name]
