"""What each web process loads ahead of the first page of a release or a worklist."""

from collections.abc import Iterator

from django.db.models import Q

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


@finds_loads
def worklists() -> Iterator[Load]:
    """One that is being built is loaded too, so that little is left to do when it goes live."""
    being_built = Q(went_live_at=None, job__status=Job.Status.RUNNING)
    wanted = Worklist.objects.filter(Q(is_live=True) | being_built).order_by()
    return ((_load, *each) for each in wanted.values_list("pk", "is_live"))


@finds_loads
def workbenches() -> Iterator[Load]:
    live = Worklist.objects.filter(is_live=True, flagged__lte=MOST_FLAGGED_AHEAD).order_by()
    return ((_load_workbench, *each) for each in live.values_list("pk"))


def _load(key: int, is_live: bool) -> None:
    for worklist in Worklist.objects.filter(pk=key):
        if is_live:
            EntryColumns.of(worklist).among([0])  # The first look-up builds the index.
        list(explain_ranks(worklist, [1][: worklist.size]))
        if worklist.cohort:
            worklist.cohort.record_file()
        if is_live and (plan := DrawPlan.objects.filter(program=worklist.program_id).first()):
            findings(plan, worklist)


def _load_workbench(key: int) -> None:
    draft = Draft.objects.of(Worklist.objects.get(pk=key).program)
    if draft.analysis:
        bench = Workbench(draft, draft.analysis, live_patients)
        _ = bench.features, bench.tally
