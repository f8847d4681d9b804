"""Storing and deleting cohorts."""

from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from typing import TYPE_CHECKING

from django.contrib.admin.utils import NestedObjects
from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.plurals import count_of
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from cohorts.models import Cohort

if TYPE_CHECKING:
    from cohorts.patient_table import Layout, PatientTable


class CohortEvent(models.TextChoices):
    IMPORTED = "cohorts.imported", "Imported a cohort"
    DELETED = "cohorts.deleted", "Deleted a cohort"


def store_cohort(
    *, table: "PatientTable", name: str, program: Program, by: User, as_of: date | None = None
) -> Cohort:
    """Stores a table. Without `as_of`, it is dated by its last period's end, or today."""
    cohort = Cohort(program=program, created_by=by, name=name)
    return save_cohort(cohort, pack(cohort, table, as_of))


def pack(cohort: Cohort, table: "PatientTable", as_of: date | None = None) -> bytes:
    """Fills in what a new cohort says of its table, and returns the table's file.

    This is the slow half of storing a cohort, so a job does it outside its transaction.
    """
    from cohorts.patient_table import COHORT
    from cohorts.summary import counts_by_period, ranges

    if not table.layout.columns.id:
        raise InputError("A cohort needs a patient ID, to follow each patient from list to list.")
    cohort.name = cohort.name[:200]
    cohort.as_of = as_of or _date_of(table.layout)
    cohort.layout_json = COHORT.to_json(table.layout).decode()
    with ThreadPoolExecutor(1) as aside:
        file = aside.submit(table.to_bytes)
        cohort.rows, cohort.patients = len(table), table.keys["id"].nunique()
        cohort.current_patients = len(table.last_rows(table.current()))
        cohort.labelled, cohort.events = int(table.labelled.sum()), int(table.outcome.sum())
        cohort.periods, cohort.ranges = counts_by_period(table), ranges(table)
    return file.result()


@transaction.atomic
def save_cohort(
    cohort: Cohort, data: bytes, records: bytes | None = None, happenings: bytes | None = None
) -> Cohort:
    program, by = cohort.program, cohort.created_by
    require_role(by, Role.ADMIN, program)
    cohort.file = StoredFile.objects.store(program, "cohort.parquet", data)
    if records:
        cohort.records = StoredFile.objects.store(program, "records.parquet", records)
    if happenings:
        cohort.happenings_file = StoredFile.objects.store(program, "happenings.parquet", happenings)
    cohort.save()
    audit.record(CohortEvent.IMPORTED, by=by, program=program, subject=cohort, rows=cohort.rows)
    return cohort


def import_like(
    *,
    data: bytes,
    like: "Layout",
    name: str,
    program: Program,
    by: User,
    as_of: date | None = None,
    needs: Iterable[str] = (),
) -> Cohort:
    """Imports a file at once, read as the table that a model learned from.

    It needs no outcome, but must have the columns in `needs`.
    """
    from cohorts.tables.reading.loading import from_bytes

    table = from_bytes(data, like.columns, like, as_of, needs)
    return store_cohort(table=table, name=name, program=program, by=by, as_of=as_of)


@transaction.atomic
def delete_cohort(*, cohort: Cohort, by: User) -> None:
    """Deletes the cohort with its files, unless anything still needs it."""
    require_role(by, Role.ADMIN, cohort.program)
    discard_cohort(cohort=cohort, by=by)


@transaction.atomic
def discard_cohort(*, cohort: Cohort, by: User | None) -> None:
    """As `delete_cohort`, but whoever calls it has the right. None is the server itself."""
    if uses := uses_of(cohort):
        raise InputError(f"This cohort cannot be deleted, because it is used by {uses}.")
    going = [row for rows in _dependents(cohort).model_objs.values() for row in rows]
    files = [file for row in going for file in _files_of(row)]
    audit.record(
        CohortEvent.DELETED, by=by, program=cohort.program, subject=cohort, rows=cohort.rows
    )
    cohort.delete()
    for file in files:
        file.discard()


def uses_of(cohort: Cohort) -> str:
    """What keeps the cohort from being deleted, as in "2 analyses and 1 worklist"."""
    counts = Counter(row._meta for row in _dependents(cohort).protected)
    return " and ".join(
        count_of(count, str(kind.verbose_name), str(kind.verbose_name_plural))
        for kind, count in sorted(counts.items(), key=str)
    )


def _dependents(cohort: Cohort) -> NestedObjects:
    dependents = NestedObjects(using=DEFAULT_DB_ALIAS)
    dependents.collect([cohort])
    return dependents


def _files_of(row: models.Model) -> list[StoredFile]:
    names = [field.name for field in row._meta.fields if field.related_model is StoredFile]
    return [file for name in names if (file := getattr(row, name))]


def _date_of(layout: "Layout") -> date:
    today = timezone.localdate()
    return min(today, layout.periods[-1].end or today) if layout.periods else today
