"""The whole worklist, and everyone's history, as the files that the `export` command writes."""

from collections.abc import Callable
from typing import Any, Protocol

import msgspec
import pandas as pd
from django.utils import timezone

from asthma_portal.errors import InputError
from asthma_portal.programs.models import Program, User
from asthma_portal.spreadsheets import Cell, to_csv, to_excel
from care.models import Activity, Enrollment, Worklist
from care.models.names import detail_labels
from care.worklist.export import entry_values
from care.worklist.listing import Query, View, WorklistSearch
from care.worklist.program_work import ProgramWork
from scoring.worklist.files import WorklistLine, worklist_lines, worklist_rows

Table = tuple[list[str], list[list[Cell]]]
WORK = ("status", "owner", "tasks", "plan", "events", "draw")
ACTIVITY = (
    *("id", "line", "at", "date", "kind", "by", "status", "owner", "reason", "note", "task"),
    *("due", "task_owner", "minutes", "score", "contacts", "release", "about", "corrects"),
    "corrected",
)


class Export(Protocol):
    """Lines about patients. `patients` has the primary key of each one who is in it."""

    patients: list[int]

    def lines(self) -> list[dict[str, Any]]: ...

    def table(self) -> Table: ...


WRITERS: dict[str, Callable[[Export], bytes]] = {
    "csv": lambda export: to_csv(*export.table()),
    "xlsx": lambda export: to_excel(*export.table()),
    "jsonl": lambda export: msgspec.json.Encoder().encode_lines(export.lines()),
}


class WorklistExport:
    """Every line of the live worklist as `analyze` writes it, and the work on each patient."""

    def __init__(self, program: Program, user: User) -> None:
        if (live := Worklist.objects.live(program)) is None:
            raise InputError("This program has no worklist yet. Publish a release first.")
        listing, self._work = WorklistSearch(live, user), ProgramWork(program.pk)
        keys = listing.keys(Query(View.EVERYONE))
        self._entries, self._standings = entry_values(keys), listing.standings(keys)
        self._ranking, release = live.ranking(), live.release
        ranked = worklist_lines(self._ranking, release.analysis.risk_model(), release.explainer())
        unranked = (
            WorklistLine(each["record_number"], 0, 0) for each in self._entries[live.size :]
        )
        self._lines = [*ranked, *unranked]
        self.patients = [entry["patient"] for entry in self._entries]

    def lines(self) -> list[dict[str, Any]]:
        no_risk = {"rank": None, "risk": None}
        return [
            line.to_json() | ({} if line.rank else no_risk) | work
            for line, work in zip(self._lines, self._works(), strict=True)
        ]

    def table(self) -> Table:
        names = {label: name for name, label in detail_labels(self._ranking.table).items()}
        details = pd.DataFrame(
            self._work.details(entry["patient"], entry["details"]) for entry in self._entries
        )
        details = details.reindex(columns=list(dict.fromkeys([*names, *details])), fill_value="")
        details = details.fillna("").rename(columns=lambda label: names.get(label, label.lower()))
        header, rows = worklist_rows(self._lines, details)
        for row in rows[len(self._ranking) :]:
            row[0] = row[2 + len(details.columns)] = None
        cells = (map(_cell, work.values()) for work in self._works())
        return [*header, *WORK], [[*row, *own] for row, own in zip(rows, cells, strict=True)]

    def _works(self) -> list[dict[str, Any]]:
        return [
            {
                "status": standing.status or None,
                **_in_hand(self._work.enrollment(entry["patient"])),
                "events": [event.to_json() for event in self._work.events(entry["patient"])],
                "draw": standing.draw or None,
            }
            for entry, standing in zip(self._entries, self._standings, strict=True)
        ]


class ActivityExport:
    """Every line of every patient's history, oldest first. Corrected lines say that they are."""

    def __init__(self, program: Program, user: User) -> None:
        history = Activity.objects.filter(enrollment__program=program).with_people()
        whole = history.select_related("enrollment__patient").prefetch_related("release")
        self._lines = list(whole.order_by("pk"))
        self.patients = list(dict.fromkeys(line.enrollment.patient_id for line in self._lines))

    def lines(self) -> list[dict[str, Any]]:
        return [dict(zip(ACTIVITY, _of_activity(line), strict=True)) for line in self._lines]

    def table(self) -> Table:
        return list(ACTIVITY), [list(map(_cell, _of_activity(line))) for line in self._lines]


EXPORTS: dict[str, Callable[[Program, User], Export]] = {
    "worklist": WorklistExport,
    "activity": ActivityExport,
}


def _in_hand(enrollment: Enrollment) -> dict[str, Any]:
    return {
        "owner": _username(enrollment.owner),
        "tasks": [
            {"name": task.name, "due": task.due.isoformat(), "owner": _username(task.owner)}
            for task in enrollment.steps
        ],
        "plan": [
            {"intervention": item.intervention, "done": item.done_at is not None}
            for item in (enrollment.plan.all() if enrollment.pk else ())
        ],
    }


def _of_activity(line: Activity) -> tuple[Any, ...]:
    return (
        line.enrollment.patient.record_number,
        line.pk,
        timezone.localtime(line.at).isoformat(timespec="seconds"),
        line.day.isoformat(),
        line.kind,
        _username(line.by) or line.client or None,
        line.status or None,
        _username(line.owner),
        line.reason or None,
        line.note or None,
        line.next_step or None,
        line.due and line.due.isoformat(),
        _username(line.task_owner),
        line.minutes,
        line.score,
        line.contacts,
        line.release and line.release.number,
        line.about_id,
        line.corrects_id,
        line.is_corrected,
    )


def _username(user: User | None) -> str | None:
    return user.username if user else None


def _cell(value: Any) -> Cell:
    """A JSON value as a cell. Tasks, plan items and events are in words."""
    match value:
        case bool():
            return "yes" if value else "no"
        case list():
            return "; ".join(map(_in_words, value))
        case dict():
            return "; ".join(f"{name}: {_cell(own)}" for name, own in value.items())
    return value if isinstance(value, str | int) else None


def _in_words(item: dict[str, Any]) -> str:
    match item:
        case {"what": what, "date": day}:
            return f"{what} ({day})"
        case {"intervention": name, "done": done}:
            return f"{name} (done)" if done else str(name)
    return f"{item['name']} ({', '.join(filter(None, [item['due'], item['owner']]))})"
