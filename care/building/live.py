"""The one flip that puts a worklist live, and the tidying after it."""

from dataclasses import replace

from django.db.models import Exists, Max, OuterRef, Q
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.files.models import StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program
from care.events import Event
from care.models import Enrollment, Entry, Worklist
from cohorts.models import Cohort

BATCH = 2_000


def flip(worklist: Worklist) -> None:
    """The caller holds the program's lock."""
    others = Worklist.objects.filter(program=worklist.program)
    others.filter(is_live=True).update(is_live=False)
    stale = Q(cohort=worklist.cohort) | Q(refresh__undone_at__isnull=False)
    others.filter(stale).update(in_history=False)
    worklist.is_live = worklist.in_history = True
    worklist.went_live_at = timezone.now()
    worklist.save()
    keep_listed(worklist)
    audit.record(Event.WENT_LIVE, by=worklist.job.by, program=worklist.program, subject=worklist)


def keep_listed(worklist: Worklist) -> None:
    """Give an unranked line to each patient with an enrollment whom the data no longer has."""
    listed = Entry.objects.filter(worklist=worklist, patient=OuterRef("patient"))
    missing = Enrollment.objects.filter(~Exists(listed), program=worklist.program)
    theirs = Entry.objects.intact().filter(patient__in=missing.values("patient"))
    latest = theirs.values("patient").annotate(last=Max("pk")).values("last")
    kept = Entry.objects.filter(pk__in=latest).values("patient_id", "name", "details", "search")
    Entry.objects.bulk_create((Entry(worklist=worklist, **line) for line in kept), BATCH)


def tidy(program: Program) -> None:
    """Delete unfinished worklists that no job is writing, and lines that no page can show.

    The worklist before the live one stays whole, for decisions on pages that are still open.
    """
    worklists = Worklist.objects.filter(program=program)
    unfinished = worklists.filter(went_live_at__isnull=True)
    for worklist in unfinished.exclude(job__status=Job.Status.RUNNING):
        discard(worklist)
    for worklist in worklists.filter(went_live_at__isnull=False).order_by("-went_live_at")[2:]:
        if not worklist.in_history:
            _empty(worklist)


def forget(cohort: Cohort) -> None:
    """Of the past worklists of a cohort that is being deleted, keep only ranks and risks.

    `cohorts` reaches this by name.
    """
    for worklist in Worklist.objects.filter(cohort=cohort):
        if worklist.in_history:
            worklist.entries.update(name="", details=[], search="", groups="", first_reason="")
            _keep_only_risks(worklist)
        else:
            _empty(worklist)
    Worklist.objects.filter(cohort=cohort).update(groups=[])


def _keep_only_risks(worklist: Worklist) -> None:
    if whole := worklist.ranking_file:
        ranking = worklist.ranking()
        nothing = ranking.table.keys[[]]
        bare = replace(ranking, table=replace(ranking.table, values=nothing, details=nothing))
        worklist.ranking_file = StoredFile.objects.store(whole.program, whole.name, bare.to_bytes())
        worklist.save(update_fields=["ranking_file"])
        whole.discard()


def discard(worklist: Worklist) -> None:
    _empty(worklist)
    worklist.delete()


def _empty(worklist: Worklist) -> None:
    """In batches, so that people's writes never wait long."""
    while batch := list(worklist.entries.values_list("pk", flat=True)[:BATCH]):
        Entry.objects.filter(pk__in=batch).delete()
    if file := worklist.ranking_file:
        Worklist.objects.filter(pk=worklist.pk).update(ranking_file=None)
        file.discard()
