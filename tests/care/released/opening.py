"""Run inside the restored installation: prints where each patient stands, by rank."""

import json
from unittest.mock import patch

from django.test import Client

from asthma_portal.programs.models import Program, User
from care.actions.enrollments import correct
from care.actions.tasks import add_note
from care.building.retention import pack_old_lists
from care.models import Enrollment, Entry, Worklist
from care.models.past_risks import risk_history
from care.results.figures import WorkDone
from cohorts.models import Cohort, Patient


def standing():
    found = {}
    for entry in Entry.objects.filter(worklist__is_live=True, patient__enrollment__isnull=False):
        own = entry.enrollment
        tasks = [(task.name, str(task.due), str(task.owner)) for task in own.steps]
        found[entry.rank] = [own.status, own.place, tasks, str(own.last_contact), own.search]
    return found


def report():
    user, client = User.objects.get(), Client(SERVER_NAME="localhost")
    client.force_login(user)
    migrated = standing()
    closed = sorted(WorkDone(Enrollment.objects.first().program).closures())
    entries = {each.rank: each for each in Entry.objects.in_full().filter(rank__in=migrated)}
    for entry in entries.values():
        assert client.get(f"/stored/worklist/{entry.patient.key}/").status_code == 200
        add_note(entry=entry, by=user, note="")
    assert standing() == migrated, "A replay of the history must agree with the migration."
    line = entries[3].enrollment.activities.get(next_step="Mail the plan")
    day = str(line.day)
    correct(entry=entries[3], activity_id=line.pk, by=user, note="A slip.")
    days = {"day": day, "first_day": str(entries[1].enrollment.activities.last().due)}
    print(json.dumps(days | {"migrated": migrated, "closed": closed, "3": standing()[3]}))


def packs_whole():
    """Once two refreshes have made it old, the release's list loses no risk and no cohort."""
    program, cohorts = Program.objects.get(), set(Cohort.objects.all())
    patients = Patient.objects.values_list("pk", flat=True)[:60]
    before = list(map(risk_history, patients))
    with patch("care.models.worklists.UNDOS_KEPT", 1):
        pack_old_lists(program)
    assert Worklist.objects.history(program).first().is_packed
    assert (list(map(risk_history, patients)), set(Cohort.objects.all())) == (before, cohorts)
