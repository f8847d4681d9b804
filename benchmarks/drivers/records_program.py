"""A program that has learned from a small extract, and large extracts to take to its worklist."""

import subprocess
import sys
import time
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.files import File

from asthma_portal.jobs.foreground import run_until_done
from asthma_portal.jobs.models import Job, live_workers
from asthma_portal.programs.models import Program, Role, User
from benchmarks.drivers.services import wait_for
from care.actions.refreshes import accept_refresh, start_refresh
from care.models import Worklist
from cohorts.from_records.actions import import_extract
from cohorts.models import Cohort
from cohorts.records.options import BuildOptions
from cohorts.source_kinds import OMOP
from cohorts.uploads.actions import start_build, upload_table
from curation.actions import edit_draft, publish
from rules.knowledge import Knowledge, Mark
from scoring.actions.analyses import start_analysis
from scoring.settings.analysis import Settings

TRAINING_PERSONS = 10_000
PATIENCE_SECONDS = 3600


def extract_of(folder: Path, persons: int) -> Path:
    """Written by another process, so that this one stays small."""
    write = [sys.executable, "-m", "benchmarks.inputs.large_extract", str(folder), str(persons)]
    subprocess.run(write, check=True)
    return folder


class RecordsProgram:
    def __init__(self, folder: Path) -> None:
        self.program = program = Program.objects.create(name="Records", slug="records")
        self.admin = admin = User.objects.create_user("records admin")
        for role in (Role.ADMIN, Role.CLINICIAN):
            program.memberships.create(user=admin, role=role)
        source = extract_of(folder / "training", TRAINING_PERSONS)
        cohort = import_extract(
            source=source, options=BuildOptions(), name="Training", program=program, by=admin
        )
        analysis = start_analysis(cohort=cohort, by=admin, settings=Settings())
        run_until_done(analysis.job)
        known = Knowledge(tuple(Mark(item, True) for item in analysis.rule_set().binning.items))
        edit_draft(program=program, change=lambda _: known, summary="All", by=admin)
        run_until_done(publish(program=program, note="Every rule.", by=admin).job)

    def live_from(self, archive: Path) -> tuple[Cohort, float, float]:
        """Has the workers build a zip's cohort and put it live. Gives the seconds of each."""
        with archive.open("rb") as file:
            upload = upload_table(
                data=File(file), name="Large", program=self.program, by=self.admin, kind=OMOP
            )
        start = time.perf_counter()
        start_build(upload=upload, options=BuildOptions(), by=self.admin)
        _wait_for_jobs()
        built = time.perf_counter()
        upload.refresh_from_db()
        assert upload.cohort, upload.refusal or (upload.job and upload.job.reason)
        refresh = start_refresh(cohort=upload.cohort, by=self.admin)
        _wait_for_jobs()
        refresh.refresh_from_db()
        if refresh.is_held:
            accept_refresh(refresh=refresh, reason="The plan has grown.", by=self.admin)
            _wait_for_jobs()
        assert self.worklist.cohort == upload.cohort, Job.objects.all()[0].reason
        return upload.cohort, built - start, time.perf_counter() - built

    @property
    def worklist(self) -> Worklist:
        return Worklist.objects.get(program=self.program, is_live=True)


def zip_of(folder: Path) -> Path:
    with ZipFile(archive := folder.with_suffix(".zip"), "w", ZIP_DEFLATED, compresslevel=1) as file:
        for path in folder.iterdir():
            file.write(path, path.name)
    return archive


def wait_for_workers(count: int) -> None:
    wait_for(lambda: live_workers().count() >= count)


def _wait_for_jobs() -> None:
    wait_for(lambda: not Job.objects.filter(status__in=Job.ACTIVE).exists(), PATIENCE_SECONDS)
