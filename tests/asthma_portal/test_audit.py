from datetime import timedelta

import pytest
from django.db import IntegrityError, models
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.audit.models import AuditEvent
from asthma_portal.programs.models import Program, Role
from cohorts.models import Patient


class Event(models.TextChoices):
    OPENED = "opened", "Opened a patient"
    LISTED = "listed", "Saw the list"
    CHANGED = "changed", "Changed a mark"


@pytest.fixture
def search(admin, client_for):
    def found(**form):
        lines = client_for(admin).post("/asthma/audit/", form).context["lines"]
        return [(event.by.username, event.label) for event, _ in lines]

    return found


def test_who_saw_this_patient(program, clinician, manager, search):
    seven, other = (Patient.objects.create(program=program, site_id=i).key for i in ("007", "7"))
    audit.record(Event.OPENED, by=manager, program=program, patient=seven)
    audit.record(Event.OPENED, by=clinician, program=program, patient=other)
    audit.record(Event.LISTED, by=clinician, program=program, listed=[other, seven])

    saw = [("clinician", "Saw the list"), ("manager", "Opened a patient")]
    assert search(patient="007") == saw
    assert search(patient="007") == [("admin", "Looked up a patient in the audit log"), *saw]
    assert search(patient="nobody") == []


def test_who_changed_this(program, clinician, manager, search):
    audit.record(
        Event.CHANGED, by=clinician, program=program, subject=Program(pk=1), item="Age ≥ 65"
    )
    audit.record(Event.CHANGED, by=manager, program=program, subject=Program(pk=12))

    by_clinician = [("clinician", "Changed a mark")]
    assert search(words="Program 1") == search(words="age ≥ 65") == by_clinician
    assert search(words="a mark", member="Clinician") == by_clinician
    assert len(search(words="program")) == 2


def test_dates_include_both_ends(program, clinician, search):
    audit.record(Event.CHANGED, by=clinician, program=program)
    today, day = timezone.localdate(), timedelta(days=1)
    assert search(since=today, until=today)
    assert search(since=today + day) == search(until=today - day) == []


def test_a_program_sees_only_its_own_lines_and_its_members_sign_ins(member, clinician, search):
    other = Program.objects.create(name="B", slug="b")
    audit.record(Event.CHANGED, by=clinician, program=other)
    audit.record(Event.OPENED, by=member("outsider", Role.ADMIN, program=other), program=None)
    audit.record(Event.LISTED, by=clinician, program=None)
    assert search() == [("clinician", "Saw the list")]


def test_the_log_takes_no_query_per_line(program, admin, client_for, django_assert_max_num_queries):
    for number in range(60):
        patient = Patient.objects.create(program=program, site_id=f"<b>{number}")
        audit.record(Event.OPENED, by=admin, program=program, patient=patient.key)
    client = client_for(admin)
    with django_assert_max_num_queries(10):
        assert "&lt;b&gt;59" in client.get("/asthma/audit/").text


def test_the_database_refuses_to_change_a_line(program, admin):
    audit.record(Event.CHANGED, by=admin, program=program)
    with pytest.raises(IntegrityError, match="append-only"):
        AuditEvent.objects.update(label="Nothing")
