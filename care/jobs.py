"""The jobs that build a worklist aside and then put it live: publication, refresh and undo.

A build starts from the published release and the live worklist. If either has changed by the
time it is ready, it starts again from what is true then, so a late build never wins.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from asthma_portal.errors import InputError
from asthma_portal.jobs.running import Run
from asthma_portal.process.memory import release_freed_memory
from asthma_portal.programs.models import Program
from asthma_portal.progress import within
from care.actions.draws import draw_newly_flagged
from care.actions.events import raise_events, take_back_events
from care.actions.refreshes import accept_faults, release_to_refresh
from care.building import sources
from care.building.entries import groups_of, write_worklist
from care.building.live import put_live
from care.building.news import find_news
from care.building.reports import refresh_report
from care.building.retention import delete_unneeded, pack_old_lists
from care.models import Enrollment, Event, Monitoring, Refresh, Worklist
from care.models.events import event_counts
from care.monitoring.watching import forget_unneeded, monitor
from care.workflow import Status
from cohorts.models import Cohort
from curation.models import Release
from scoring.worklist.flagging import Flagging

HELD_BACK = "The new data looks broken, so it was held back. The worklist is as it was."


class StartingPointChanged(Exception):
    """The published release or the live worklist changed during a build."""


@dataclass(frozen=True)
class StartingPoint:
    """The published release, the live worklist and whom to flag, when a build began."""

    release: Release
    live: Worklist | None
    flagging: Flagging

    @classmethod
    def of(cls, program: Program) -> "StartingPoint":
        flagging = Flagging.from_json(Program.objects.get(pk=program.pk).flagging)
        return cls(release_to_refresh(program), Worklist.objects.live(program), flagging)

    def offered(
        self, source: sources.RankedCohort, back_to: Worklist | None = None
    ) -> sources.RankedCohort:
        """Flag the living."""
        return source.without(self.dead(back_to)).flagged_by(self.flagging)

    def dead(self, back_to: Worklist | None = None) -> set[str]:
        """Their IDs. Going `back_to` a worklist takes back deaths that nobody acted on."""
        dead = Enrollment.objects.filter(program=self.release.program_id, status=Status.DIED)
        if back_to:
            undone = Event.objects.unanswered_since(back_to).filter(effect__status=Status.DIED)
            dead = dead.exclude(patient__in=undone.values("patient"))
        return set(dead.values_list("patient__record_number", flat=True))


def build_worklist(run: Run) -> None:
    def attempt(start: StartingPoint) -> None:
        live = start.live
        if live is None or live.release != start.release:
            source = sources.for_publication(start.release, live)
        elif live.flagging != start.flagging.to_json():
            source = replace(sources.same_patients(start.release, live), warning=live.warning)
        else:
            return
        source = start.offered(source)
        worklist = _write(run, start.release, source, live)
        news = find_news(worklist, source.ranking, live)
        with _going_live(run, start, monitor(worklist, live)):
            put_live(worklist)
            raise_events(worklist=worklist, news=news)

    _until_live(run, attempt)


def refresh(run: Run) -> None:
    def attempt(start: StartingPoint) -> None:
        request = Refresh.objects.get(pk=run.job.subject_id)
        if request.job_id != run.job.pk:
            raise InputError("An admin has accepted this data since, and a later job has it.")
        cohort = _cohort_to_score(request, start.live)
        release_freed_memory()  # Between steps, or a million patients pass 4 GB.
        source = start.offered(sources.rank_cohort(start.release, cohort, request, start.dead()))
        release_freed_memory()
        run.progress("Checking for drift", 0.2)
        report = refresh_report(start.release, source, start.live)
        if not request.accepts(report["faults"]):
            _hold_back_or_accept(request, report)
        worklist = _write(run, start.release, source, start.live)
        release_freed_memory()
        run.progress("Looking for events", 0.9)
        news = find_news(worklist, source.ranking, start.live)
        release_freed_memory()
        run.progress("Following the earlier lists", 0.95)
        monitoring = monitor(worklist, start.live)
        report["notices"] += [f"The model has slipped. {each}" for each in monitoring[-1].slips]
        with _going_live(run, start, monitoring):
            put_live(worklist)
            report["events"] = event_counts(raise_events(worklist=worklist, news=news))
            Refresh.objects.filter(pk=request.pk).update(
                applied_at=timezone.now(), replaced=start.live, report=report
            )

    _until_live(run, attempt)


def undo_refresh(run: Run) -> None:
    def attempt(start: StartingPoint) -> None:
        earlier = Refresh.objects.get(pk=run.job.subject_id).require_undoable(start.live)
        source = start.offered(sources.same_patients(start.release, earlier), back_to=earlier)
        worklist = _write(run, start.release, source, earlier)
        with _going_live(run, start, monitor(worklist, earlier)):
            Refresh.objects.filter(pk=run.job.subject_id).update(undone_at=timezone.now())
            take_back_events(since=earlier, by=run.job.by)
            put_live(worklist)

    _until_live(run, attempt)


def _until_live(run: Run, attempt: Callable[[StartingPoint], None]) -> None:
    """Build again and again, until one build's starting point still holds at its end."""
    while True:
        run.progress("Scoring the patients", 0)
        with suppress(StartingPointChanged):
            attempt(StartingPoint.of(run.job.program))
            break
    run.finish()
    delete_unneeded(run.job.program)
    forget_unneeded(run.job.program)
    pack_old_lists(run.job.program)


def _hold_back_or_accept(request: Refresh, report: dict[str, Any]) -> None:
    """Store the report, and fail the job unless the request came with a reason to go on.

    An earlier acceptance lapses, as the faults are new.
    """
    Refresh.objects.filter(pk=request.pk).update(report=report, accepted_by=None, reason="")
    if request.accepted_by_id or not request.reason:
        raise InputError(HELD_BACK)
    accept_faults(refresh=request, reason=request.reason, by=request.by)


def _cohort_to_score(request: Refresh, live: Worklist | None) -> Cohort:
    later = Refresh.objects.filter(program=request.program, pk__gt=request.pk)
    newer_data = live and live.require_cohort().created_at > request.created_at
    if newer_data or later.filter(applied_at__isnull=False, undone_at__isnull=True).exists():
        raise InputError("Newer data has gone live since this refresh was started, and it stays.")
    if request.cohort is None:
        raise InputError(f"The cohort “{request.cohort_name}” has been deleted.")
    return request.cohort


def _write(
    run: Run, release: Release, source: sources.RankedCohort, after: Worklist | None
) -> Worklist:
    """Write a whole worklist that is not live yet. It carries on from `after`."""
    program, ranking = run.job.program, source.ranking
    worklist = Worklist(
        program=program,
        release=release,
        cohort=source.cohort,
        refresh=source.refresh,
        job=run.job,
        dated=source.cohort.as_of,
        period=source.period,
        from_test_rows=ranking.from_test_rows,
        size=len(ranking),
        flagged=ranking.flagged,
        warning=source.warning,
        flagging=source.flagging.to_json(),
        groups=groups_of(ranking.table),
    )
    flagged_since = after.flagged_since() if after else {}
    write_worklist(worklist, source, flagged_since, within(run.progress, 0.3, 0.9))
    return worklist


@contextmanager
def _going_live(run: Run, start: StartingPoint, monitoring: list[Monitoring]) -> Iterator[None]:
    """One transaction for a worklist, its events, its draw and the end of the job."""
    with run.finishing():
        if StartingPoint.of(run.job.program.locked(pause_work=False)) != start:
            raise StartingPointChanged
        Monitoring.objects.bulk_create(monitoring)
        yield
        draw_newly_flagged(program=run.job.program, by=run.job.by)
