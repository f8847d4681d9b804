"""Raising events with their effects, taking them back, and marking them as seen."""

from collections import Counter

from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.files.models import StoredFile
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.actions.from_data import (
    ask_for_call,
    bring_back,
    carry_over_do_not_contact,
    redate_death,
    report_death,
    take_back,
)
from care.actions.recording import lock_patient
from care.audit_events import CareEvent
from care.building.ledger import NewSighting
from care.building.live import add_unranked_entries
from care.building.news import News, ledger_of
from care.models import Activity, Entry, Event, LedgerFile, Worklist
from care.workflow import Status
from cohorts.happenings import DEATH, HOSPITAL, UNDATED_DEATH
from cohorts.models import Patient


@transaction.atomic
def raise_events(*, worklist: Worklist, news: News) -> Counter[str]:
    """Raise the events of a worklist that has just gone live, and count them by kind."""
    program, counts = worklist.program.locked(), Counter[str]()
    carry_over_do_not_contact(program=program, survivors=news.survivors)
    patients = Patient.objects.in_bulk({each.now.patient for each in news.changes})
    for change in news.changes:
        patient = patients[change.now.patient]
        patient.program = program
        if (event := _raise(worklist, patient, change)) and change.is_new:
            counts[event.kind] += 1
    add_unranked_entries(worklist)
    _keep_ledger(program, news.ledger)
    if counts:
        by, events = worklist.job.by, counts.total()
        audit.record(
            CareEvent.EVENTS_RAISED, by=by, program=program, subject=worklist, events=events
        )
    return counts


@transaction.atomic
def take_back_events(*, since: Worklist, by: User) -> None:
    """Take back the events of later worklists that nobody has acted on, with their effects."""
    program = since.program.locked()
    unanswered = Event.objects.unanswered_since(since)
    for event in unanswered.exclude(effect=None).order_by("-effect"):
        assert event.effect is not None
        take_back(line=event.effect)
    if count := unanswered.delete()[0]:
        audit.record(CareEvent.EVENTS_TAKEN_BACK, by=by, program=program, events=count)
    kept = Event.objects.filter(program=program, worklist__gt=since.pk)
    keeping = set(kept.values_list("patient", "worklist", "day", "what"))
    _keep_ledger(program, ledger_of(program).back_to(since.pk, keeping).to_bytes())


@transaction.atomic
def mark_seen(*, entry: Entry, by: User) -> None:
    """Close the events that the entry's worklist showed. Those of a later refresh stay open."""
    program = lock_patient(entry)
    require_role(by, Role.CARE_MANAGER, program)
    shown = Event.objects.open().filter(patient=entry.patient, worklist__lte=entry.worklist_id)
    if not (count := shown.update(closed_at=timezone.now(), closed_by=by)):
        raise InputError("Nothing that this page showed still needs attention.")
    audit.record(
        CareEvent.EVENTS_SEEN, by=by, program=program, patient=entry.patient.key, events=count
    )


def _raise(worklist: Worklist, patient: Patient, change: NewSighting) -> Event | None:
    """Store an event. One that was told before stays open or closed, unless it is news again."""
    now = change.now
    event = Event(program=patient.program, patient=patient, worklist=worklist, kind=now.kind)
    event.what, event.day, event.first_day = now.what, now.day, now.first_day
    kinds = {each.kind for each in change.earlier}
    told = patient.events.filter(kind__in=kinds, first_day=now.first_day, replaced_by=None).first()
    if not (told or change.is_new or change.gains_condition):
        return None
    if told and not change.is_new:
        event.closed_at, event.closed_by_id = told.closed_at, told.closed_by_id
        event.closed_with_id = told.closed_with_id
    if now.kind == DEATH:
        if change.is_new:
            died_on = None if now.what == UNDATED_DEATH else now.day
            event.effect = report_death(patient=patient, died_on=died_on)
        else:
            event.effect = redate_death(patient=patient, died_on=now.day)
        if event.effect is None:
            return None
    elif now.kind in HOSPITAL:
        event.effect = _follow_up(event, change, told)
    event.save()
    if told:
        Event.objects.filter(pk=told.pk).update(replaced_by=event)
    return event


def _follow_up(event: Event, change: NewSighting, told: Event | None) -> Activity | None:
    """Ask for a call, or bring the patient back, unless someone has decided since it was told."""
    patient, what = event.patient, f"{event}."
    if (change.is_new or not told) and (call := ask_for_call(patient=patient, what=what)):
        return call
    if not (change.gains_condition or (change.is_new and change.now.for_condition)):
        return None
    lines = Activity.objects.filter(enrollment__patient=patient).standing().exclude(status="")
    if told and not change.is_new and lines.filter(at__gt=told.raised_at).exists():
        return None
    own = Entry.objects.filter(patient=patient, worklist=event.worklist)
    if (entry := own.first()) and entry.exclusion:
        return None
    is_waiting = entry and entry.flagged_since and entry.enrollment.status == Status.TO_REVIEW
    return None if is_waiting else bring_back(patient=patient, what=what)


def _keep_ledger(program: Program, data: bytes) -> None:
    earlier = [each.file for each in LedgerFile.objects.filter(program=program)]
    file = StoredFile.objects.store(program, "ledger.parquet", data)
    LedgerFile.objects.update_or_create(program=program, defaults={"file": file})
    for each in earlier:
        each.discard()
