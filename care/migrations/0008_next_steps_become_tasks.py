"""Turns each next step into a task, and gives deaths and unreached patients their own statuses."""

from datetime import date, timedelta
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.utils import timezone

from care.models.names import search_text

CALLS = ("Call the patient", "Call again")


def convert(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    history, tasks = apps.get_model("care.Activity").objects, apps.get_model("care.Task").objects
    history.update(replaces=True)
    decisions = history.filter(kind="decision")
    decisions.filter(reason="Died").update(status="died")
    decisions.filter(status="declined", reason="Could not be reached").update(status="unreached")
    for enrollment in apps.get_model("care.Enrollment").objects.all():
        lines = list(enrollment.activities.filter(correction=None).order_by("id").defer("shown"))
        moves = [line.status for line in lines if line.status]
        enrollment.status = moves[-1] if moves else enrollment.status
        reached = [each for each in lines if (each.kind, each.reason) == ("call", "Reached")]
        enrollment.last_contact = timezone.localdate(reached[-1].at) if reached else None
        notes = (line.note for line in lines if line.kind not in ("plan", "correction"))
        enrollment.search = search_text(filter(None, notes))
        enrollment.save()
        for line, name, due in _open_steps(lines) if enrollment.status != "died" else ():
            owner = enrollment.owner_id
            tasks.create(line=line, enrollment=enrollment, name=name, due=due, owner_id=owner)


def _open_steps(lines: list[Any]) -> list[tuple[Any, str, date]]:
    """The next step and any referral, each with the line that set it.

    An enrolled patient whose last step was done gets a check-in 30 days after it.
    """
    status = ""
    steps: dict[str, tuple[Any, str, date]] = {}
    for line in lines:
        status = line.status or status
        steps = {key: step for key, step in steps.items() if not _ends(line, step[1])}
        if line.due:
            key = "referral" if line.kind == "referral" else "next"
            steps[key] = line, line.next_step, line.due
        elif status == "enrolled" and not steps:
            steps["next"] = line, "Check in", timezone.localdate(line.at) + timedelta(30)
    return list(steps.values())


def _ends(line: Any, step: str) -> bool:
    reached = (line.kind, line.reason) == ("call", "Reached") and step in CALLS
    return bool(line.status) or reached or (line.kind, line.reason) == ("task_done", step)


class Migration(migrations.Migration):
    dependencies = [("care", "0007_tasks_contacts_and_cover")]

    operations = [migrations.RunPython(convert)]
