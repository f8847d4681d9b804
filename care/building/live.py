"""Putting a worklist live, and deleting what is no longer needed of the others."""

from dataclasses import replace

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program
from care.audit_events import CareEvent
from care.models import Enrollment, Entry, Event, Worklist
from care.models.names import search_text
from cohorts.models import Cohort, Patient

BATCH = 2_000


def put_live(worklist: Worklist) -> None:
    """Make this the live worklist. The caller holds the program's lock."""
    fhir_ids = worklist.require_cohort().table().fhir_ids()
    worklist.program.pause_work()
    others = Worklist.objects.filter(program=worklist.program)
    others.filter(is_live=True).update(is_live=False)
    stale = Q(cohort=worklist.cohort) | Q(refresh__undone_at__isnull=False)
    others.filter(stale).update(in_history=False)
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
    theirs = Entry.objects.intact().filter(patient__in=missing)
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


def delete_unneeded(program: Program) -> None:
    """Delete unfinished worklists that no job is writing, and lines that no page can show."""
    worklists = Worklist.objects.filter(program=program).select_related("program")
    unfinished = worklists.filter(went_live_at__isnull=True)
    for worklist in unfinished.exclude(job__status=Job.Status.RUNNING):
        discard(worklist)
    shown = worklists.filter(went_live_at__isnull=False)
    past = shown.exclude(pk__in=Worklist.objects.kept_whole(program.pk))
    has_lines = Exists(Entry.objects.filter(worklist=OuterRef("pk")))
    for worklist in past.annotate(has_lines=has_lines):
        if not worklist.in_history and (worklist.has_lines or worklist.ranking_file_id):
            _delete_contents(worklist)


def remove_details(cohort: Cohort) -> None:
    """Remove names, details and values from a cohort's past worklists. Ranks and risks stay."""
    for worklist in Worklist.objects.filter(cohort=cohort):
        if worklist.in_history:
            worklist.entries.update(name="", details=[], search="", groups="", first_reason="")
            _keep_only_risks(worklist)
        else:
            _delete_contents(worklist)
    Worklist.objects.filter(cohort=cohort).update(groups=[], has_details=False)


def _keep_only_risks(worklist: Worklist) -> None:
    if whole := worklist.ranking_file:
        ranking = worklist.ranking()
        nothing = ranking.table.keys[[]]
        bare = replace(ranking, table=replace(ranking.table, values=nothing, details=nothing))
        worklist.ranking_file = StoredFile.objects.store(whole.program, whole.name, bare.to_bytes())
        worklist.save(update_fields=["ranking_file"])
        whole.discard()


def discard(worklist: Worklist) -> None:
    _delete_contents(worklist)
    Worklist.objects.filter(pk=worklist.pk).delete()


def _delete_contents(worklist: Worklist) -> None:
    """Delete a worklist's entries and file, in batches so that people's writes never wait long."""
    while _delete_a_batch(worklist):
        pass


@transaction.atomic
def _delete_a_batch(worklist: Worklist) -> bool:
    """Delete some entries or, with none left, the file. Returns whether there may be more."""
    worklist.program.locked(pause_work=False)
    if batch := list(worklist.entries.values_list("pk", flat=True)[:BATCH]):
        Entry.objects.filter(pk__in=batch).delete()
    elif file := StoredFile.objects.filter(pk=worklist.ranking_file_id or 0).first():
        Worklist.objects.filter(pk=worklist.pk).update(ranking_file=None)
        file.discard()
    return bool(batch)
