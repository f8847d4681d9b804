"""Ordering a long export, writing it in a job, and deleting it when it has expired."""

from collections.abc import Iterator

from django.db import transaction

from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.actions import enqueue
from asthma_portal.jobs.running import Run
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import User
from asthma_portal.spreadsheets import FORMATS, Cell
from care.actions.recording import CARE_TEAM
from care.models import ExportFile, Worklist
from care.patients.reading import Reader
from care.worklist.listing import WorklistSearch

GONE = "Nothing was exported, because that list has been replaced."


@transaction.atomic
def start_export(
    *, worklist: Worklist, keys: list[int], view: str, format: str, by: User
) -> ExportFile:
    """Queue the export of these entries. The job audits the patients as it reads them."""
    require_role(by, CARE_TEAM, worklist.program)
    export = ExportFile.objects.create(
        worklist=worklist, keys=keys, rows=len(keys), view=view, format=format
    )
    export.job = enqueue("care.export", program=worklist.program, by=by, subject_id=export.pk)
    export.save(update_fields=["job"])
    return export


def write_export(run: Run) -> None:
    """The handler of the job."""
    program, by, own = run.job.program, run.job.by, ExportFile.objects.filter(job=run.job)
    if (export := own.first()) is None or not export.worklist.is_whole():
        raise InputError(GONE)
    run.progress("Reading the patients", 0)
    listing = WorklistSearch(export.worklist, by)
    table = Reader(program, by).export(listing, export.keys, view=export.view, format=export.format)

    def reported() -> Iterator[list[Cell]]:
        for number, row in enumerate(table.rows):
            run.progress("Writing the file", 0.3 + 0.7 * number / len(table.rows))
            yield row

    data = FORMATS[export.format].write(table.header, reported())
    name = export.worklist.export_name(export.view, export.format)
    with run.finishing():
        own.update(file=StoredFile.objects.store(program, name, data), keys=[])


@transaction.atomic
def discard_expired_exports() -> None:
    expired = ExportFile.objects.exclude(pk__in=ExportFile.objects.current())
    files = list(StoredFile.objects.filter(pk__in=expired.values("file")))
    expired.delete()
    for file in files:
        file.discard()
