"""The job that builds the cohort of an uploaded extract."""

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.jobs.running import Run
from asthma_portal.progress import within
from cohorts.actions import save_cohort
from cohorts.from_records.actions import build_for, pack_built
from cohorts.models import Cohort
from cohorts.records.options import without_flags
from cohorts.uploads.actions import drop_files
from cohorts.uploads.jobs import GONE, upload_of


def build(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None:
        raise InputError(GONE)
    try:
        progress = within(run.progress, 0, 0.9)
        built = build_for(upload.program, upload.file.path(), upload.options, progress, upload.kind)
    except InputError as error:
        raise _refused(run, error) from error
    run.progress("Storing the cohort", 0.9)
    cohort = Cohort(program=upload.program, created_by=run.job.by, name=upload.name)
    data = pack_built(cohort, built)
    with run.finishing():
        upload = upload_of(run)
        upload.cohort = save_cohort(cohort, data, built.records, built.happenings)
        upload.refusal = ""
        drop_files(upload)


@transaction.atomic
def _refused(run: Run, error: InputError) -> InputError:
    """The cause may quote a cell, so it is kept on the upload and not on the job."""
    upload = upload_of(run)
    upload.refusal = without_flags(str(error))
    upload.save()
    return InputError("No cohort could be built from the extract. Its page says why.")
