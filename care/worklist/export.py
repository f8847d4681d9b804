"""The list on screen as the rows of a spreadsheet."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import F

from asthma_portal.spreadsheets import Cell
from care.models import Entry, Task
from care.worklist.explaining import reasons_not_stored
from care.worklist.listing import WorklistSearch
from care.worklist.program_work import ProgramWork

BEFORE_DETAILS = ("Rank", "Patient ID")
AFTER_DETAILS = ("Risk", "Flagged", "First reason")
WORK = ("Status", "Owner", "Next step", "Due", "Referred")
SOURCE = ("Data as of", "Release")
NOTICED = ("Checks", "Needs attention", "Last contact", "Exclusion")
DRAW = "Draw"
KEYS_PER_QUERY = 10_000


class ExportRows(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    patients: dict[int, UUID]


def export_rows(listing: WorklistSearch, keys: list[int]) -> ExportRows:
    """The header and rows for these entries, in this order."""
    worklist, lines = listing.worklist, entry_values(keys)
    few = [line["patient"] for line in lines] if len(lines) <= KEYS_PER_QUERY else None
    work = ProgramWork(worklist.program_id, few)
    details = [work.details(line["patient"], line["details"]) for line in lines]
    labels = list(dict.fromkeys(label for own in details for label in own))
    as_of = f"{worklist.dated}{' (test rows)' if worklist.from_test_rows else ''}"
    reasons = reasons_not_stored(worklist, ((line["rank"], line["first_reason"]) for line in lines))
    rows: list[list[Cell]] = []
    for line, own, standing in zip(lines, details, listing.standings(keys), strict=True):
        enrollment = work.enrollment(line["patient"])
        rows.append(
            [
                line["rank"],
                line["record_number"],
                *map(own.get, labels),
                line["risk"] and round(line["risk"], 4),
                "yes" if line["rank"] and line["rank"] <= worklist.flagged else "no",
                reasons.get(line["rank"], line["first_reason"]),
                standing.label,
                str(enrollment.owner or ""),
                *_next(enrollment.steps),
                "Referred" if enrollment.referred else "",
                as_of,
                worklist.release.number,
                "; ".join(check.name for check in standing.checks),
                "; ".join(map(str, work.events(line["patient"]))),
                str(enrollment.last_contact or ""),
                line["exclusion"],
                *([standing.draw_label] if listing.plan else []),
            ]
        )
    header = [*BEFORE_DETAILS, *labels, *AFTER_DETAILS, *WORK, *SOURCE, *NOTICED]
    header += [DRAW] if listing.plan else []
    return ExportRows(header, rows, {line["patient"]: line["key"] for line in lines})


def entry_values(keys: list[int]) -> list[Any]:
    fields = ("pk", "patient", "rank", "risk", "first_reason", "details", "exclusion")
    entries = Entry.objects.values(
        *fields, record_number=F("patient__record_number"), key=F("patient__key")
    )
    batches = (
        keys[start : start + KEYS_PER_QUERY] for start in range(0, len(keys), KEYS_PER_QUERY)
    )
    found = {line["pk"]: line for batch in batches for line in entries.filter(pk__in=batch)}
    return [found[key] for key in keys]


def _next(steps: Sequence[Task]) -> tuple[str, str]:
    """The soonest step's name and date. Later steps follow its name, each with its own date."""
    if not steps:
        return "", ""
    soonest, *later = steps
    names = [soonest.name, *(f"{each.name} on {each.due}" for each in later)]
    return "; ".join(names), str(soonest.due)
