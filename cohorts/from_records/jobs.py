"""The jobs that build the cohort of an uploaded extract.

One job does it all, unless there are several batches of patients and several workers. Then that
job queues a job for each batch, and ends its survey while they run. The last of them all to finish
queues the first job anew, which finds their results and concludes.
"""

from collections.abc import Callable
from pathlib import Path

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import enqueue
from asthma_portal.jobs.models import live_workers
from asthma_portal.jobs.running import Run
from asthma_portal.jobs.shards import queue_shard, store_result
from asthma_portal.progress import within
from cohorts.actions import save_cohort
from cohorts.from_records.actions import pack_built, surveyed_for
from cohorts.models import Batch, Cohort, Upload
from cohorts.records.asthma import ASTHMA
from cohorts.records.building.batches import Batches, BatchResult, compute_batch
from cohorts.records.building.cohort import Built, concluded, finished
from cohorts.records.building.survey import Survey
from cohorts.records.options import without_flags
from cohorts.uploads.actions import drop_batches, drop_files
from cohorts.uploads.jobs import GONE, upload_of


def build(run: Run) -> None:
    upload = upload_of(run)
    if upload.file is None:
        raise InputError(GONE)
    if upload.survey:
        run.progress("Putting the batches together", 0.8)
        files = (batch.file for batch in upload.shards.all() if batch.file)
        results = (BatchResult.from_bytes(file.read()) for file in files)
        _store(run, concluded(ASTHMA, Survey.from_bytes(upload.survey.read()), results))
    elif built := _built_or_shared(run, upload, upload.file.path()):
        _store(run, built)


def compute(run: Run) -> None:
    """The batches of a stopped build are soon dropped. On a retry, one job then begins it again."""
    own = Batch.objects.filter(job=run.job)
    if (batch := own.first()) is None:
        if Upload.objects.filter(job=run.job).exists():
            build(run)
        return
    count = batch.upload.shards.count()
    run.progress(f"Computing batch {batch.number + 1} of {count}", 0.5 + 0.3 * batch.number / count)
    result = compute_batch(ASTHMA, batch.given.read()).to_bytes()
    with run.finishing():
        upload = Upload.objects.select_for_update().filter(pk=batch.upload_id).first()
        if upload is None or not own.exists():
            return
        store_result(upload, batch, result)
        if upload.survey:
            _pass_on(run, upload)


def _pass_on(run: Run, upload: Upload) -> None:
    """Gives the locked upload to a batch that is still to finish, or else to its conclusion."""
    if waiting := upload.shards.filter(file=None).first():
        upload.job = waiting.job
    else:
        upload.job = enqueue(
            "cohorts.omop",
            program=upload.program,
            by=run.job.by,
            subject_id=upload.pk,
            after=run.job,
        )
    upload.save(update_fields=["job", "survey"])


def _built_or_shared(run: Run, upload: Upload, source: Path) -> Built | None:
    progress = within(run.progress, 0, 0.5)
    try:
        with surveyed_for(upload.program, source, upload.options, progress, upload.kind) as found:
            survey, batches = found
            if len(batches) == 1 or live_workers().filter(queue=run.job.spec.queue).count() < 2:
                return finished(ASTHMA, survey(), batches, within(run.progress, 0.5, 0.9))
            _share(run, survey, batches)
            return None
    except InputError as error:
        raise _refused(run, error) from error


def _share(run: Run, survey: Callable[[], Survey], batches: Batches) -> None:
    """Each batch is committed as it is stored, so that whatever a fault leaves can be found."""
    program = run.job.program
    run.progress("Sharing the patients among the workers", 0.5)
    with run.holding():
        drop_batches(upload_of(run))  # Those of an earlier attempt.
    for number, batch in enumerate(batches):
        with run.holding():
            shards = upload_of(run).shards
            given = StoredFile.objects.store(program, "batch", batch)
            queue_shard(shards.create(number=number, given=given), "cohorts.batch", run.job)
    data = survey().to_bytes()
    with run.finishing():
        upload = upload_of(run)
        upload.survey = StoredFile.objects.store(program, "survey", data)
        _pass_on(run, upload)


def _store(run: Run, built: Built) -> None:
    run.progress("Storing the cohort", 0.9)
    upload = upload_of(run)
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
