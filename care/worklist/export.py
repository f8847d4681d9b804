"""A list of patients as the rows of a spreadsheet."""

from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F

from asthma_portal.spreadsheets import Cell
from care.models import Enrollment, Entry, Task, Worklist
from care.workflow import Status

BEFORE_DETAILS = ("Rank", "Patient ID")
AFTER_DETAILS = ("Risk", "Flagged", "First reason")
WORK = ("Status", "Owner", "Next step", "Due", "Referred")
SOURCE = ("Data as of", "Release")
UNTOUCHED = {"yes": (Status.TO_REVIEW.label, "", "", "", ""), "no": ("",) * len(WORK)}
KEYS_PER_QUERY = 10_000


class ExportRows(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    patients: list[UUID]


def export_rows(worklist: Worklist, keys: list[int]) -> ExportRows:
    """The header and rows for these entries, in this order."""
    lines, work = _lines(keys), _work(worklist)
    labels = list(dict.fromkeys(label for line in lines for label, _ in line["details"]))
    as_of = f"{worklist.dated}{' (test rows)' if worklist.from_test_rows else ''}"
    rows = [
        [
            line["rank"],
            line["record_number"],
            *map(dict(line["details"]).get, labels),
            line["risk"] and round(line["risk"], 4),
            flagged := "yes" if line["rank"] and line["rank"] <= worklist.flagged else "no",
            line["first_reason"],
            *work.get(line["patient"], UNTOUCHED[flagged]),
            as_of,
            worklist.release.number,
        ]
        for line in lines
    ]
    header = [*BEFORE_DETAILS, *labels, *AFTER_DETAILS, *WORK, *SOURCE]
    return ExportRows(header, rows, [line["key"] for line in lines])


def _lines(keys: list[int]) -> list[Any]:
    fields = ("pk", "patient", "rank", "risk", "first_reason", "details")
    entries = Entry.objects.values(
        *fields, record_number=F("patient__record_number"), key=F("patient__key")
    )
    batches = (
        keys[start : start + KEYS_PER_QUERY] for start in range(0, len(keys), KEYS_PER_QUERY)
    )
    found = {line["pk"]: line for batch in batches for line in entries.filter(pk__in=batch)}
    return [found[key] for key in keys]


def _work(worklist: Worklist) -> dict[int, tuple[str, ...]]:
    enrollments = Enrollment.objects.started(worklist.program_id).select_related("owner")
    return {
        each.patient_id: (
            each.get_status_display(),
            str(each.owner or ""),
            *_next(each.steps),
            "Referred" if each.referred else "",
        )
        for each in enrollments.prefetch_related("tasks")
    }


def _next(steps: list[Task]) -> tuple[str, str]:
    """The soonest step's name and date. Later steps follow its name, each with its own date."""
    if not steps:
        return "", ""
    soonest, *later = steps
    return "; ".join([soonest.name, *(f"{each.name} on {each.due}" for each in later)]), str(
        soonest.due
    )
