from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db import IntegrityError, models
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.administration import actions
from asthma_portal.audit.models import AuditEvent, MemberLine
from asthma_portal.programs.models import Program, Role
from care.actions.covers import arrange_cover, end_cover
from care.models import Activity
from cohorts.models import Patient
from curation.models import Release


class Event(models.TextChoices):
    OPENED = "opened", "Opened a patient"
    LISTED = "listed", "Saw the list"
    CHANGED = "changed", "Changed a mark"


@pytest.fixture
def search(admin, client_for):
    def found(**form):
        lines = client_for(admin).post("/asthma/audit/", form, follow=True).context["lines"]
        return [(event.by and event.by.username, event.label) for event, _ in lines]

    return found


def test_who_saw_this_patient(program, clinician, manager, search):
    seven, other = (
        Patient.objects.create(program=program, record_number=i).key for i in ("007", "7")
    )
    audit.record(Event.OPENED, by=manager, program=program, patient=seven)
    audit.record(Event.OPENED, by=clinician, program=program, patient=other)
    audit.record(Event.LISTED, by=clinician, program=program, listed=[other, seven])

    saw = [("clinician", "Saw the list"), ("manager", "Opened a patient")]
    assert search(patient="007") == saw
    assert search(patient="007") == [("admin", "Looked up a patient in the audit log"), *saw]
    assert search(patient="nobody") == []


def test_another_programs_patient_of_the_same_id_is_not_found(program, clinician, search):
    other = Program.objects.create(name="B", slug="b")
    _, theirs = (Patient.objects.create(program=p, record_number="7") for p in (program, other))
    audit.record(Event.OPENED, by=clinician, program=other, patient=theirs.key)
    audit.record(Event.LISTED, by=clinician, program=other, listed=[theirs.key])
    audit.record(Event.LISTED, by=clinician, program=other, roster=[theirs.pk])
    assert search(patient="7") == []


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


@pytest.mark.parametrize("zone", ["America/Denver", "Asia/Tokyo"])
def test_the_calendars_ends_are_dates_like_any_other(program, clinician, search, settings, zone):
    settings.TIME_ZONE = zone
    audit.record(Event.CHANGED, by=clinician, program=program)
    assert search(since="0001-01-01", until="9999-12-31")
    assert search(since="9999-12-31") == search(until="0001-01-01") == []


@pytest.mark.parametrize("upgraded", [False, True])
def test_only_sign_ins_during_a_membership_show(program, admin, member, upgraded):
    user = member("visitor")
    for when, roles in [("before", [Role.CLINICIAN]), ("during", []), ("after", [Role.ADMIN])]:
        audit.record(Event.OPENED, by=user, program=None, when=when)
        actions.set_roles(program=program, user=user, roles=roles, by=admin)
    if upgraded:
        MemberLine.objects.all().delete()
        migration = import_module("asthma_portal.audit.migrations.0003_member_lines")
        migration.replay_memberships(apps, None)
    shown = AuditEvent.objects.of_members(program).filter(by=user)
    assert [line.details["when"] for line in shown] == ["during"]


def test_a_reset_on_the_server_is_found_by_the_members_name(clinician, search):
    actions.reset_sign_in_from_server(user=clinician)
    assert search(member="clinician") == [(None, "Reset a member's sign-in")]


def test_every_line_that_names_a_member_is_found(program, admin, manager, search):
    who, today = {"program": program, "by": admin}, timezone.localdate()
    user, _ = actions.add_member(username="ana", name="", roles=[Role.CARE_MANAGER], **who)
    actions.rename_member(user=user, name="Test Ana", **who)
    days = {"program": program, "first_day": today, "last_day": today, "by": manager}
    arrange_cover(away=user, covered_by=manager, **days)
    cover = arrange_cover(away=manager, covered_by=user, **days)
    end_cover(program=program, cover_id=cover.pk, by=manager)
    naming = [line.label for line in AuditEvent.objects.all() if "ana" in line.details.values()]
    assert len(naming) == 6
    assert [label for _, label in search(member="Ana")] == naming


def test_an_older_page_keeps_to_the_search_and_is_audited(program, admin, client_for):
    key, now = Patient.objects.create(program=program, record_number="7").key, timezone.now()
    old, _, last = (
        AuditEvent.objects.create(program=program, patient=key, at=now - timedelta(days))
        for days in (9, 3, 0)
    )
    client, until = client_for(admin), timezone.localdate() - timedelta(6)
    address = client.post("/asthma/audit/", {"patient": "7", "until": until}).url
    assert client.get(f"{address}&before={last.pk}").context["lines"] == [(old, "7")]
    assert AuditEvent.objects.first().event == "audit.searched"


def test_the_log_shows_only_numbers_that_another_page_shows(program, admin, client_for):
    for subject in (Release(pk=7, number=2), Activity(pk=469)):
        audit.record(Event.CHANGED, by=admin, program=program, subject=subject)
    page = client_for(admin).get("/asthma/audit/").text
    assert "release 2" in page
    assert "activity 469" not in page


def test_a_release_is_named_by_its_number(program, clinician):
    audit.record(Event.CHANGED, by=clinician, program=program, subject=Release(pk=7, number=2))
    assert AuditEvent.objects.get().subject == "release 2"


def test_an_earlier_search_opens_again_by_an_address_without_the_patient(
    program, admin, client_for
):
    Patient.objects.create(program=program, record_number="MRN-X")
    client = client_for(admin)
    first = client.post("/asthma/audit/", {"patient": "MRN-X"}).url
    client.post("/asthma/audit/", {"words": "roles"})
    assert "MRN" not in first
    assert 'value="MRN-X"' in client.get(first).text
    assert "no longer kept" in client_for(admin).get(first, follow=True).text


def test_the_log_takes_no_query_per_line(program, admin, client_for, django_assert_max_num_queries):
    for number in range(60):
        patient = Patient.objects.create(program=program, record_number=f"<b>{number}")
        audit.record(Event.OPENED, by=admin, program=program, patient=patient.key)
    client = client_for(admin)
    with django_assert_max_num_queries(10):
        assert "&lt;b&gt;59" in client.get("/asthma/audit/").text


def test_older_pages_give_each_line_once_in_order_of_time(program, admin, client_for):
    """Lines of one moment span a page's end, and the clock was once set back."""
    now = timezone.now()
    for number in range(120):
        at = now - timedelta(minutes=number // 20 % 3)
        line = AuditEvent.objects.create(at=at, program=program if number % 4 else None)
        if not line.program:
            MemberLine.objects.create(event=line, program=program)
    client, seen, before = client_for(admin), [], ""
    expected = list(AuditEvent.objects.order_by("-at", "-pk"))
    while before is not None:
        page = client.get("/asthma/audit/", {"before": before}).context
        seen += [event for event, _ in page["lines"]]
        before = page["older"]
        audit.record(Event.CHANGED, by=admin, program=program)
    assert seen == expected


def test_the_database_refuses_to_change_a_line(program, admin):
    audit.record(Event.CHANGED, by=admin, program=program)
    with pytest.raises(IntegrityError, match="append-only"):
        AuditEvent.objects.update(label="Nothing")
