"""Uploading a file, starting its jobs and discarding it."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from django.core.files import File
from django.db import models, transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import cancel, enqueue
from asthma_portal.jobs.models import Job
from asthma_portal.jobs.shards import drop_shards
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from cohorts.columns import Columns
from cohorts.models import UPLOAD_HOURS, Upload
from cohorts.records.options import OPTIONS, BuildOptions
from cohorts.source_kinds import SourceKind
from cohorts.tables.previewing.preview import PREVIEW, Preview


class UploadEvent(models.TextChoices):
    UPLOADED = "cohorts.uploaded", "Uploaded a table"
    PREVIEWED = "cohorts.previewed", "Viewed an uploaded table"
    DOWNLOADED = "cohorts.downloaded_problems", "Downloaded an uploaded table's problems"
    CHOSE_SHEET = "cohorts.chose_sheet", "Chose an uploaded workbook's sheet"
    CHOSE = "cohorts.chose_columns", "Chose an uploaded table's columns"
    CHOSE_OPTIONS = "cohorts.chose_options", "Chose how to read an uploaded extract"
    DISCARDED = "cohorts.discarded", "Discarded an uploaded table"


def upload_table(
    *,
    data: bytes | File[Any],
    name: str,
    program: Program,
    by: User,
    as_of: date | None = None,
    dictionary: bytes | None = None,
    kind: SourceKind | None = None,
) -> Upload:
    """Stores a file and queues its preview.

    With a `kind`, the file is a zip of records, and waits for `start_build`.

    The upload's row comes first, so that `discard_abandoned` finds whatever a fault leaves.
    """
    require_role(by, Role.ADMIN, program)
    upload = Upload.objects.create(program=program, created_by=by, name=name[:200], as_of=as_of)
    try:
        if dictionary:
            upload.dictionary = StoredFile.objects.store(program, "data dictionary", dictionary)
        upload.file = StoredFile.objects.store(program, "uploaded table", data)
    except OSError:
        _delete(upload)
        raise
    with transaction.atomic():
        if kind:
            upload.source = kind.name
        else:
            upload.job = enqueue("cohorts.preview", program=program, by=by, subject_id=upload.pk)
        upload.save()
        audit.record(UploadEvent.UPLOADED, by=by, program=program, subject=upload, bytes=len(data))
    return upload


@transaction.atomic
def start_import(*, upload: Upload, columns: Columns, by: User, as_of: date | None = None) -> None:
    """Queues the import, unless it is under way or done, as after a double click."""
    upload = _locked(upload, by)
    if upload.preview and upload.file and not upload.is_busy:
        upload.job = enqueue("cohorts.import", program=upload.program, by=by, subject_id=upload.pk)
        upload.as_of = as_of
        save_preview(upload, replace(upload.preview, columns=columns, problems=()))
        audit.record(UploadEvent.CHOSE, by=by, program=upload.program, subject=upload)


@transaction.atomic
def choose_sheet(*, upload: Upload, sheet: str, by: User) -> None:
    """Previews another sheet. As `start_import`, it does nothing on a double click."""
    upload = _locked(upload, by)
    if upload.preview and upload.file and not upload.is_busy:
        upload.job = enqueue("cohorts.preview", program=upload.program, by=by, subject_id=upload.pk)
        save_preview(upload, replace(upload.preview, next_sheet=sheet))
        audit.record(UploadEvent.CHOSE_SHEET, by=by, program=upload.program, subject=upload)


@transaction.atomic
def start_build(*, upload: Upload, options: BuildOptions, by: User) -> None:
    """Queues the build of an extract's cohort. A double click does nothing."""
    upload = _locked(upload, by)
    if upload.file and not upload.is_busy:
        drop_batches(upload)
        upload.options_json, upload.refusal = OPTIONS.to_json(options).decode(), ""
        upload.job = enqueue("cohorts.omop", program=upload.program, by=by, subject_id=upload.pk)
        upload.save()
        audit.record(UploadEvent.CHOSE_OPTIONS, by=by, program=upload.program, subject=upload)


@transaction.atomic
def discard_upload(*, upload: Upload, by: User) -> None:
    require_role(by, Role.ADMIN, upload.program)
    if upload.job:
        cancel(job=upload.job, by=by)
    audit.record(UploadEvent.DISCARDED, by=by, program=upload.program, subject=upload)
    _delete(upload)


def discard_abandoned() -> None:
    """Deletes uploads past their time. Workers call this several times a minute."""
    old = Upload.objects.filter(created_at__lt=timezone.now() - timedelta(hours=UPLOAD_HOURS))
    for pk in old.exclude(job__status=Job.Status.RUNNING).values_list("pk", flat=True):
        with transaction.atomic():
            if not (upload := Upload.objects.select_for_update().filter(pk=pk).first()):
                continue  # Another worker came first.
            if upload.file_id:
                audit.record(UploadEvent.DISCARDED, by=None, program=upload.program, subject=upload)
            _delete(upload)


def drop_stopped_batches() -> None:
    """Deletes the batches of builds that failed or were canceled. A retry starts from the zip.

    A survey that is under way keeps its batches, even if one has failed.
    """
    stopped = models.Q(job__status__in=Job.STOPPED)
    stopped |= models.Q(shards__job__status__in=Job.STOPPED, survey__isnull=False)
    uploads = Upload.objects.filter(stopped, shards__isnull=False)
    for pk in set(uploads.values_list("pk", flat=True)):
        with transaction.atomic():
            upload = Upload.objects.select_for_update().filter(pk=pk).first()
            if upload and uploads.filter(pk=pk).exists():
                failed = upload.shards.filter(job__status=Job.Status.FAILED).first()
                upload.job = failed.job if failed else upload.job
                drop_batches(upload)


@transaction.atomic
def drop_batches(upload: Upload) -> None:
    survey, upload.survey = upload.survey, None
    upload.save()
    drop_shards(upload)
    if survey:
        survey.discard()


def save_preview(upload: Upload, preview: Preview) -> None:
    upload.preview_json = PREVIEW.to_json(preview).decode()
    upload.save()


@transaction.atomic
def drop_files(upload: Upload) -> None:
    files = [file for file in (upload.file, upload.dictionary) if file]
    upload.file = upload.dictionary = None
    drop_batches(upload)
    for file in files:
        file.discard()


def _locked(upload: Upload, by: User) -> Upload:
    """The upload as it now stands, locked, for an admin of its program."""
    require_role(by, Role.ADMIN, upload.program)
    return Upload.objects.select_for_update().get(pk=upload.pk)


@transaction.atomic
def _delete(upload: Upload) -> None:
    drop_files(upload)
    upload.delete()
