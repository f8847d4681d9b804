"""What each web process loads ahead of the first page of a release or a worklist."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from asthma_portal.jobs.models import Job
from asthma_portal.pages.warming import Load, finds_loads
from care.building.previewing import live_patients
from care.effect.findings import findings
from care.models import DrawPlan, Worklist
from care.worklist.columns import EntryColumns
from care.worklist.explaining import explain_ranks
from curation.models import Draft
from curation.workbench import Workbench

# The workbench picks every flagged patient's reasons, in about a millisecond each. More than this
# would slow other pages for too long after each refresh, and wait until a clinician asks.
MOST_FLAGGED_AHEAD = 2_500
# Pages take twice as long meanwhile, so it waits until the first have loaded what they need.
WORKBENCH_AFTER = timedelta(seconds=2)


@finds_loads
def worklists() -> Iterator[Load]:
    """One that is being built is loaded too, so that little is left to do when it goes live."""
    being_built = Q(went_live_at=None, job__status=Job.Status.RUNNING)
    wanted = Worklist.objects.filter(Q(is_live=True) | being_built).order_by()
    for key, is_live in wanted.values_list("pk", "is_live"):
        if is_live:
            yield _load_entries, key
        yield _load_files, key


@finds_loads
def workbenches() -> Iterator[Load]:
    live = Worklist.objects.filter(is_live=True, flagged__lte=MOST_FLAGGED_AHEAD).order_by()
    settled = live.filter(went_live_at__lte=timezone.now() - WORKBENCH_AFTER)
    return ((_load_workbench, *each) for each in settled.values_list("pk"))


def _load_files(key: int) -> None:
    for worklist in Worklist.objects.filter(pk=key):
        list(explain_ranks(worklist, [1][: worklist.size]))
        if worklist.cohort:
            worklist.cohort.record_file()


def _load_entries(key: int) -> None:
    worklist = Worklist.objects.get(pk=key)
    EntryColumns.of(worklist).among([0])  # The first look-up builds the index.
    if plan := DrawPlan.objects.filter(program=worklist.program_id).first():
        findings(plan, worklist)


def _load_workbench(key: int) -> None:
    draft = Draft.objects.of(Worklist.objects.get(pk=key).program)
    if draft.analysis:
        bench = Workbench(draft, draft.analysis, live_patients)
        _ = bench.features, bench.tally
