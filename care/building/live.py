"""Putting a worklist live."""

from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from asthma_portal import audit
from care.audit_events import CareEvent
from care.models import Enrollment, Entry, Event, Worklist
from care.models.names import search_text
from cohorts.models import Patient

BATCH = 2_000


def put_live(worklist: Worklist) -> None:
    """Make this the live worklist. The caller holds the program's lock."""
    fhir_ids = worklist.require_cohort().table_without_features().fhir_ids()
    worklist.program.pause_work()
    others = Worklist.objects.filter(program=worklist.program)
    # An old cohort that is scored again keeps its old list, since that refresh may be undone.
    replaced = Q(cohort=worklist.cohort) & (Q(is_live=True) | Q(refresh=worklist.refresh))
    others.filter(replaced | Q(refresh__undone_at__isnull=False)).update(in_history=False)
    others.filter(is_live=True).update(is_live=False)
    worklist.is_live = worklist.in_history = True
    worklist.went_live_at = timezone.now()
    worklist.save()
    add_unranked_entries(worklist)
    Patient.objects.set_fhir_ids(worklist.program, fhir_ids)
    audit.record(
        CareEvent.WENT_LIVE, by=worklist.job.by, program=worklist.program, subject=worklist
    )


def add_unranked_entries(worklist: Worklist) -> None:
    """Give an unranked line to anyone with an enrollment or an open event who has no line."""
    unlisted = ~Exists(Entry.objects.filter(worklist=worklist, patient=OuterRef("patient")))
    missing = {
        patient
        for rows in (Enrollment.objects.all(), Event.objects.open())
        for patient in rows.filter(unlisted, program=worklist.program).values_list(
            "patient", flat=True
        )
    }
    theirs = Entry.objects.filter(
        patient__in=missing, worklist__went_live_at__isnull=False
    ).exclude(name="")
    latest = theirs.values("patient").annotate(last=Max("pk")).values("last")
    carried = ("patient_id", "name", "details", "search", "exclusion")
    kept = Entry.objects.filter(pk__in=latest).values(*carried)
    entries = [Entry(worklist=worklist, **line) for line in kept]
    nameless = Patient.objects.filter(pk__in=missing - {entry.patient_id for entry in entries})
    entries += [
        Entry(worklist=worklist, patient_id=key, name=id, details=[], search=search_text([id]))
        for key, id in nameless.values_list("pk", "record_number")
    ]
    _join_groups(worklist, entries)
    Entry.objects.bulk_create(entries, BATCH)


def _join_groups(worklist: Worklist, entries: list[Entry]) -> None:
    """Add these entries to the filters, even by a value that no ranked patient has."""
    groups = dict(worklist.groups)
    for name, value in (pair for entry in entries for pair in entry.details):
        if name in groups and value not in groups[name]:
            groups[name].append(value)
    worklist.save(update_fields=["groups"])
    tokens = worklist.group_tokens()
    for entry in entries:
        entry.groups = "".join(tokens.get(tuple(pair), "") for pair in entry.details)
