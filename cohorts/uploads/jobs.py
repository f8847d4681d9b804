from dataclasses import replace

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.jobs.running import Run
from cohorts.actions import pack, save_cohort
from cohorts.columns import Columns
from cohorts.models import Cohort, Upload
from cohorts.tables.dictionary import read_dictionary
from cohorts.tables.files import read_sheet
from cohorts.tables.loading import from_sheet
from cohorts.tables.preview import Preview, preview
from cohorts.tables.problems import TableError, problems_of
from cohorts.uploads.actions import drop_files, save_preview

COHORTS_REMEMBERED = 20
GONE = "This upload was discarded or has been taken further since. Nothing was changed."


def preview_table(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None:
        raise InputError(GONE)
    run.progress("Reading the file", 0.05)
    try:
        sheet = read_sheet(upload.file.read())
        dictionary = read_dictionary(upload.dictionary.read()) if upload.dictionary else {}
    except InputError as error:
        raise _refused(run, error, Preview(0, (), Columns(id=""))) from error
    run.progress("Looking at each column", 0.4)
    cohorts = Cohort.objects.filter(program=upload.program)[:COHORTS_REMEMBERED]
    seen = preview(sheet, [cohort.layout for cohort in cohorts], dictionary)
    with run.finishing():
        save_preview(upload_of(run), seen)


def import_table(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None or upload.preview is None:
        raise InputError(GONE)
    run.progress("Reading the file", 0.05)
    try:
        sheet = read_sheet(upload.file.read())
        run.progress("Checking each column", 0.35)
        table = from_sheet(sheet, upload.preview.columns)
    except InputError as error:
        raise _refused(run, error, upload.preview) from error
    run.progress("Storing the cohort", 0.7)
    cohort = Cohort(program=upload.program, created_by=run.job.by, name=upload.name)
    data = pack(cohort, table, upload.as_of)
    with run.finishing():
        upload = upload_of(run)
        upload.cohort, upload.preview_json = save_cohort(cohort, data), ""
        drop_files(upload)


@transaction.atomic
def upload_of(run: Run) -> Upload:
    if upload := Upload.objects.select_for_update().filter(job=run.job).first():
        return upload
    raise InputError(GONE)


@transaction.atomic
def _refused(run: Run, error: InputError, seen: Preview) -> InputError:
    """Problems quote cells, so they are kept on the upload, and the job only says where they are.

    A file that is not a table is dropped at once, as no choice of columns can save it.
    """
    upload, problems = upload_of(run), problems_of(error)
    save_preview(upload, replace(seen, problems=problems))
    if not seen.profiles:
        drop_files(upload)
    if not isinstance(error, TableError):
        return error
    count = f"{len(problems):,} problems, the first" if len(problems) > 1 else "a problem"
    place = problems[0].place or "its columns"
    return InputError(f"The table has {count} in {place}. The upload's page has the details.")
