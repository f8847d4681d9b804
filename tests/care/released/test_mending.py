"""The migration that mends what 0.1.0 stored, run on rows put back as it left them."""

from importlib import import_module

from django.apps import apps
from django.db import connection

from care.actions.enrollments import correct
from care.actions.plans import add_to_plan
from care.actions.tasks import add_note
from care.models import Enrollment, Entry, PlanItem
from tests.care.actions.test_enrollment import state


def test_earlier_work_is_mended(entry_at, move, manager, listed):
    deferred, noted, enrolled, named = map(entry_at, (1, 500, 2, 3))
    move(deferred, "defer")
    slip = add_note(entry=noted, by=manager, note="Called.")
    correct(entry=noted, activity_id=slip.pk, by=manager, note="Wrong patient.")
    move(enrolled, "claim")
    add_to_plan(entry=enrolled, interventions=["Ride"], by=manager)
    decision = move(enrolled, "enroll", interventions=["Ride", "Spacer; large"])

    Enrollment.objects.update(listed_at=slip.at)
    PlanItem.objects.update(decision=None)
    details = [["Name", "Łukasz"], ["Phone", "+1 (801) 555-0007"]]
    Entry.objects.filter(pk=named.pk).update(details=details, search="łukasz 1 801 5550007")
    unranked = {"rank": None, "groups": "", "details": [["Clinic", "Closed down"]]}
    Entry.objects.filter(pk=noted.pk).update(**unranked)

    # The first step needs columns that are gone. The restored caseload goes through it.
    for step in import_module("care.migrations.0003_mend_earlier_work").Migration.operations[1:]:
        step.code(apps, connection.schema_editor())

    assert [bool(state(each).listed_at) for each in (deferred, noted)] == [True, False]
    assert [item.decision for item in state(enrolled).plan.all()] == [None, decision]
    assert entry_at(3).search.endswith(" lukasz 18015550007")
    assert entry_at(1).worklist.groups == [["Clinic", ["East", "North", "South", "Closed down"]]]
    assert listed(manager, view="everyone", groups=["0.3"]) == [noted.patient.record_number]
