"""The jobs that preview an uploaded table and import it."""

from dataclasses import replace

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.jobs.running import Run
from cohorts.actions import pack, save_cohort
from cohorts.columns import Columns
from cohorts.models import Cohort, Upload
from cohorts.patient_table import Layout
from cohorts.tables.cells.problems import TableError, problems_of, total
from cohorts.tables.files.dictionary import read_dictionary
from cohorts.tables.files.opening import read_sheet
from cohorts.tables.previewing.preview import Preview, preview
from cohorts.tables.reading.loading import from_sheet
from cohorts.uploads.actions import drop_files, save_preview

COHORTS_REMEMBERED = 20
ENOUGH_CELLS = 5
GONE = "This upload was discarded or has been taken further since. Nothing was changed."


def preview_table(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None:
        raise InputError(GONE)
    run.progress("Reading the file", 0.05)
    cohorts = Cohort.objects.filter(program=upload.program)[:COHORTS_REMEMBERED]
    layouts = [_without_blank_features(cohort) for cohort in cohorts]
    expected = [name for each in layouts[:1] for name in (each.columns.id, each.columns.outcome)]
    before = upload.preview or Preview(0, (), Columns(id=""))
    try:
        sheet = read_sheet(upload.file.read(), before.next_sheet, list(filter(None, expected)))
        dictionary = read_dictionary(upload.dictionary.read()) if upload.dictionary else {}
    except InputError as error:
        raise _save_refusal(run, error, before) from error
    run.progress("Looking at each column", 0.4)
    seen = preview(sheet, layouts, dictionary, upload.as_of)
    with run.finishing():
        save_preview(upload_of(run), seen)


def _without_blank_features(cohort: Cohort) -> Layout:
    """A cohort's layout without its all but blank columns, which showed no kind."""
    layout, most_blank = cohort.layout, cohort.rows - min(ENOUGH_CELLS, cohort.rows / 2)
    filled = (each for each in layout.features if cohort.ranges[each.name][0] <= most_blank)
    return replace(layout, features=tuple(filled))


def import_table(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None or upload.preview is None:
        raise InputError(GONE)
    run.progress("Reading the file", 0.05)
    columns, names = upload.preview.columns, [each.name for each in upload.preview.profiles]
    try:
        sheet = read_sheet(upload.file.read(), columns.sheet, names)
        run.progress("Checking each column", 0.35)
        table = from_sheet(sheet, columns, as_of=upload.as_of)
    except InputError as error:
        raise _save_refusal(run, error, upload.preview) from error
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
def _save_refusal(run: Run, error: InputError, seen: Preview) -> InputError:
    """Saves the problems on the upload, and returns an error for the job that quotes no cell.

    A file that is not a table is dropped at once, as no choice of columns can save it.
    """
    upload, problems = upload_of(run), problems_of(error)
    save_preview(upload, replace(seen, problems=problems))
    if not seen.profiles:
        drop_files(upload)
    if not isinstance(error, TableError):
        return error
    count = f"{total(problems):,} problems, the first" if total(problems) > 1 else "a problem"
    place = problems[0].place or "its columns"
    return InputError(f"The table has {count} in {place}. The upload's page has the details.")
