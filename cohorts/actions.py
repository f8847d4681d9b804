"""Storing and deleting cohorts."""

from datetime import date
from typing import TYPE_CHECKING

from django.db import models, transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.files.models import StoredFile
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from cohorts.models import Cohort

if TYPE_CHECKING:
    from cohorts.patient_table import Layout, PatientTable


class Event(models.TextChoices):
    IMPORTED = "cohorts.imported", "Imported a cohort"
    DELETED = "cohorts.deleted", "Deleted a cohort"


def store_cohort(
    *, table: "PatientTable", name: str, program: Program, by: User, as_of: date | None = None
) -> Cohort:
    """Without `as_of`, the data is dated by the end of its last period, and at the latest today."""
    cohort = Cohort(program=program, created_by=by, name=name, as_of=as_of)
    return save_cohort(cohort, pack(cohort, table))


def pack(cohort: Cohort, table: "PatientTable") -> bytes:
    """Fills in what a new cohort says of its table, and returns the table's file.

    This is the slow half of storing a cohort, so a job does it outside its transaction.
    """
    from cohorts.patient_table import COHORT

    cohort.name = cohort.name[:200]
    cohort.as_of = cohort.as_of or _date_of(table.layout)
    cohort.layout_json = COHORT.to_json(table.layout).decode()
    cohort.rows, cohort.patients = len(table), table.keys["id"].nunique()
    cohort.labelled, cohort.events = int(table.labelled.sum()), int(table.outcome.sum())
    cohort.periods = _counts_by_period(table)
    return table.to_bytes()


@transaction.atomic
def save_cohort(cohort: Cohort, data: bytes) -> Cohort:
    program, by = cohort.program, cohort.created_by
    require_role(by, Role.ADMIN, program)
    cohort.file = StoredFile.objects.store(program, "cohort.parquet", data)
    cohort.save()
    audit.record(Event.IMPORTED, by=by, program=program, subject=cohort, rows=cohort.rows)
    return cohort


def import_like(
    *, data: bytes, like: "Layout", name: str, program: Program, by: User, as_of: date | None = None
) -> Cohort:
    """Imports a file at once, read as the table that a model learned from. It needs no outcome."""
    from cohorts.tables.files import read_sheet
    from cohorts.tables.loading import from_sheet

    table = from_sheet(read_sheet(data), like.columns, like)
    return store_cohort(table=table, name=name, program=program, by=by, as_of=as_of)


def _date_of(layout: "Layout") -> date:
    today = timezone.localdate()
    return min(today, layout.periods[-1].end or today) if layout.periods else today


def _counts_by_period(table: "PatientTable") -> list[dict[str, str | int]]:
    counts = table.keys.assign(rows=1, labelled=table.labelled, events=table.outcome)
    sums = counts.groupby("period")[["rows", "labelled", "events"]].sum()
    labels = [period.label for period in table.layout.periods] or [""]
    return [
        {"label": labels[at], "rows": rows, "labelled": labelled, "events": events}
        for at, rows, labelled, events in sums.reset_index().to_numpy().tolist()
    ]
