"""A build whose batches are jobs: in any order, and with failures on the way."""

import pytest
from django.core.files.storage import default_storage

from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import cancel, retry
from asthma_portal.jobs.models import Job, Worker, lease_end
from asthma_portal.jobs.running import run_job
from cohorts.from_records import jobs
from cohorts.models import Batch, Cohort, Upload
from cohorts.records.building import batches
from cohorts.records.options import BuildOptions
from cohorts.source_kinds import OMOP
from cohorts.uploads.actions import discard_upload, drop_stopped_batches, start_build, upload_table
from tests.cohorts.from_records.test_pages import zipped

KEPT = {"cohort.parquet", "records.parquet", "happenings.parquet"}


@pytest.fixture
def start(program, admin, monkeypatch):
    monkeypatch.setattr(batches, "PATIENTS_PER_BATCH", 1)

    def started(workers=2):
        Worker.objects.all().delete()
        for number in range(workers):
            Worker.objects.create(name=number, queue="long", lease_until=lease_end())
        upload = upload_table(data=zipped(), name="Two", program=program, by=admin, kind=OMOP)
        start_build(upload=upload, options=BuildOptions(), by=admin)
        return Upload.objects.get(pk=upload.pk)

    return started


@pytest.fixture
def shared(start):
    """The two batches' jobs, after the survey."""
    run_job(start().job_id)
    return [batch.job for batch in Batch.objects.all()]


def stored():
    return set(StoredFile.objects.values_list("name", flat=True))


def checksums(cohort):
    return [file.sha256 for file in (cohort.file, cohort.records, cohort.happenings_file)]


def test_batches_in_any_order_give_the_files_of_one_worker(
    shared, start, run_jobs, client_for, admin, django_capture_on_commit_callbacks
):
    keys = [batch.given.key for batch in Batch.objects.all()]
    for job in reversed(shared):
        upload = Upload.objects.get()
        assert (
            "Compute a batch of patients" in client_for(admin).get(upload.get_absolute_url()).text
        )
        run_job(job.pk)
    with django_capture_on_commit_callbacks(execute=True):
        run_jobs()
    assert stored() == KEPT
    assert not any(map(default_storage.exists, keys))
    start(workers=1)
    assert len(run_jobs()) == 1
    alone, together = Cohort.objects.all()
    assert (checksums(together), together.report) == (checksums(alone), alone.report)


def test_a_canceled_build_leaves_no_batch_and_a_retry_begins_again(shared, admin, run_jobs):
    run_job(shared[0].pk)
    drop_stopped_batches()
    assert Batch.objects.count() == 2
    cancel(job=Upload.objects.get().job, by=admin)
    drop_stopped_batches()
    assert stored() == {"uploaded table"}
    retry(job=Upload.objects.get().job, by=admin)
    run_jobs()
    assert (Cohort.objects.get().patients, stored()) == (2, KEPT)


def test_a_failed_batch_stops_the_build_and_the_page_says_why(shared, run_jobs, monkeypatch):
    monkeypatch.setattr(jobs, "compute_batch", lambda *_: bytes(2**60))
    with pytest.raises(MemoryError):
        run_job(shared[1].pk)
    drop_stopped_batches()
    run_jobs()
    assert "out of memory" in Upload.objects.get().job.message
    assert stored() == {"uploaded table"}


def test_a_survey_that_stopped_among_its_batches_can_run_again(start, admin, run_jobs, monkeypatch):
    upload = start()
    with monkeypatch.context() as broken:
        broken.setattr(jobs.Survey, "to_bytes", lambda _: bytes(2**60))
        with pytest.raises(MemoryError):
            run_job(upload.job_id)
    assert Batch.objects.count() == 2
    retry(job=upload.job, by=admin)
    run_jobs()
    assert (Cohort.objects.get().patients, stored()) == (2, KEPT)


def test_a_discarded_upload_takes_its_batches_with_it(shared, admin):
    discard_upload(upload=Upload.objects.get(), by=admin)
    assert not stored()
    assert not Job.objects.filter(status__in=Job.ACTIVE).exists()


@pytest.fixture
def during_survey(start, monkeypatch):
    """Runs a build's first job, and does something as another worker would before it ends."""

    def run(work):
        upload, to_bytes = start(), jobs.Survey.to_bytes
        with monkeypatch.context() as patched:
            patched.setattr(jobs.Survey, "to_bytes", lambda survey: (work(), to_bytes(survey))[1])
            run_job(upload.job_id)

    return run


def test_a_survey_that_ends_after_its_batches_queues_the_conclusion(during_survey, run_jobs):
    during_survey(lambda: [run_job(batch.job_id) for batch in Batch.objects.all()])
    assert [job.kind for job in run_jobs()] == ["cohorts.omop"]
    assert (Cohort.objects.get().patients, stored()) == (2, KEPT)


def test_a_batch_that_fails_during_the_survey_stops_the_build(during_survey, admin, run_jobs):
    def fail():
        Job.objects.filter(pk=Batch.objects.last().job_id).update(status=Job.Status.FAILED)
        drop_stopped_batches()

    during_survey(fail)
    run_jobs()
    drop_stopped_batches()
    job = Upload.objects.get().job
    assert (job.status, stored()) == (Job.Status.FAILED, {"uploaded table"})
    retry(job=job, by=admin)
    run_jobs()
    assert (Cohort.objects.get().patients, stored()) == (2, KEPT)
