"""What is kept of the worklists that are no longer live.

Recent ones are whole. An older one is *packed*: it keeps each patient's ID, rank, risk and
subgroups, and the lines of those whom no later list has, as an event may yet need their names.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from asthma_portal.files.models import DamagedFile, StoredFile
from asthma_portal.jobs.models import Job
from asthma_portal.programs.models import Program
from care.models import Entry, Refresh, RiskBlock, Worklist
from care.models.past_risks import risk_blocks_of
from cohorts.actions import discard_cohort, uses_of
from cohorts.models import Cohort
from cohorts.patient_table import PatientTable
from cohorts.tables.cells.names import Names
from scoring.worklist.ranking import Ranking

DELETED_AT_ONCE = 2_000


def delete_unneeded(program: Program) -> None:
    """Delete unfinished worklists that no job is writing, and lines that no page can show."""
    worklists = Worklist.objects.filter(program=program).select_related("program")
    unfinished = worklists.filter(went_live_at__isnull=True)
    for worklist in unfinished.exclude(job__status=Job.Status.RUNNING):
        _delete_contents(worklist)
        worklists.filter(pk=worklist.pk).delete()
    shown = worklists.filter(went_live_at__isnull=False, in_history=False)
    past = shown.exclude(pk__in=Worklist.objects.kept_whole(program.pk))
    has_lines = Exists(Entry.objects.filter(worklist=OuterRef("pk")))
    for worklist in past.filter(has_lines | Q(ranking_file__isnull=False)):
        _delete_contents(worklist)


def pack_old_lists(program: Program) -> None:
    """Pack the lists before the recent ones, and delete the cohorts that only they needed.

    If it is stopped halfway, the next call finishes it.
    """
    oldest_recent, history = Worklist.objects.recent(program)[-1], Worklist.objects.history(program)
    if not history.filter(pk__lt=oldest_recent.pk).exists():
        return
    for worklist in history.filter(pk__lt=oldest_recent.pk, is_packed=False):
        _pack(worklist)
    settled = history.filter(pk__lte=oldest_recent.pk, from_test_rows=False)
    later = Entry.objects.filter(
        patient=OuterRef("patient"), worklist__gt=OuterRef("worklist"), worklist__in=settled
    )
    _delete_lines(Entry.objects.filter(Exists(later), worklist__in=history.filter(is_packed=True)))
    old = Refresh.objects.filter(program=program, pk__lt=oldest_recent.refresh_id or 0)
    for key in old.filter(owns_cohort=True).exclude(cohort=None).values_list("cohort", flat=True):
        _discard_if_idle(key, program)


def remove_details(cohort: Cohort) -> None:
    """Remove names, details and values from a cohort's past worklists. Ranks and risks stay."""
    for worklist in Worklist.objects.filter(cohort=cohort):
        if worklist.in_history:
            worklist.entries.update(name="", details=[], search="", groups="", first_reason="")
            _replace_ranking(worklist, _only_risks(worklist, with_subgroups=False))
        else:
            _delete_contents(worklist)
    Worklist.objects.filter(cohort=cohort).update(groups=[], has_details=False)


def _pack(worklist: Worklist) -> None:
    blocks, slim = risk_blocks_of(worklist), None
    with suppress(DamagedFile):  # It stays as it is, for a backup to mend.
        slim = _only_risks(worklist, with_subgroups=True)
    with transaction.atomic():
        worklist.program.locked(pause_work=False)
        as_read = Worklist.objects.filter(pk=worklist.pk, ranking_file=worklist.ranking_file_id)
        if as_read.filter(is_packed=False).update(is_packed=True):
            RiskBlock.objects.bulk_create(blocks, 1_000)
            _replace_ranking(worklist, slim)


@transaction.atomic
def _discard_if_idle(key: int, program: Program) -> None:
    """Delete a refresh's own cohort, unless an analysis, a whole list or an admin uses it."""
    cohort = Cohort.objects.filter(program=program.locked(pause_work=False), pk=key).first()
    lists = Worklist.objects.filter(cohort=key)
    is_whole = lists.filter(in_history=True, is_packed=False).exists()
    was_chosen = Refresh.objects.filter(cohort=key, owns_cohort=False).exists()
    if cohort and not (is_whole or was_chosen or uses_of(cohort)):
        lists.update(groups=[], has_details=False)
        discard_cohort(cohort=cohort, by=None)


def _only_risks(worklist: Worklist, *, with_subgroups: bool) -> bytes | None:
    """Its own ranking, without values and details. Monitoring sets subgroups beside outcomes."""
    if worklist.ranking_file is None:
        return None
    ranking = Ranking.from_bytes(worklist.ranking_file.read())
    table, columns = ranking.table, ranking.table.layout.columns
    wanted = filter(None, (*columns.subgroup, columns.age) if with_subgroups else ())
    kept = set(map(Names([*table.values, *table.details]).find, wanted))
    values, details, bounds = (
        frame[[name for name in frame if name in kept]]
        for frame in (table.values, table.details, table.bounds)
    )
    features = tuple(each for each in table.layout.features if each.name in kept)
    wording = {name: words for name, words in columns.wording.items() if name in kept}
    layout = replace(table.layout, features=features, columns=replace(columns, wording=wording))
    slim = PatientTable(layout, table.keys, values, details, bounds)
    return replace(ranking, table=slim).to_bytes()


def _replace_ranking(worklist: Worklist, data: bytes | None) -> None:
    if data and (whole := worklist.ranking_file):
        worklist.ranking_file = StoredFile.objects.store(whole.program, whole.name, data)
        worklist.save(update_fields=["ranking_file"])
        whole.discard()


def _delete_contents(worklist: Worklist) -> None:
    _delete_lines(worklist.entries.all())
    with transaction.atomic():
        worklist.program.locked(pause_work=False)
        worklist.risk_blocks.all().delete()
        if file := StoredFile.objects.filter(pk=worklist.ranking_file_id or 0).first():
            Worklist.objects.filter(pk=worklist.pk).update(ranking_file=None)
            file.discard()


def _delete_lines(entries: QuerySet[Entry]) -> None:
    """In batches, so that people's writes never wait long."""
    keys = iter(sorted(entries.values_list("pk", flat=True)))
    while batch := list(islice(keys, DELETED_AT_ONCE)):
        Entry.objects.filter(pk__in=batch).delete()
