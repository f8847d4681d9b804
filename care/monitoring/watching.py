"""The part of each worklist's job that follows the earlier lists."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from asthma_portal.files.models import StoredFile
from asthma_portal.programs.models import Program
from care.models import Activity, Monitoring, Worklist
from care.models.worklists import UNDOS_KEPT
from care.monitoring import history as known
from care.workflow import Call, Status
from cohorts.outcome_history import OutcomeHistory
from cohorts.patient_table import Period
from scoring.monitoring.findings import (
    FINDINGS,
    Follower,
    ListFindings,
    MonitoringFindings,
    Outreach,
    outcomes_in,
)
from scoring.monitoring.lists import FollowedList
from scoring.monitoring.seasons import YEAR, months_after
from scoring.monitoring.slips import slips_in


def monitor(worklist: Worklist, after: Worklist | None) -> list[Monitoring]:
    """The rows to save as a worklist goes live, its own last. It carries on from `after`."""
    history, rows = known.history_with(worklist, after), known.standing_as_of(after)
    # A list from before there was monitoring has no row, and is followed too.
    unseen = _past(after).exclude(pk__in=rows.values("worklist"))
    new = [Monitoring(worklist=each) for each in (*unseen, worklist)]
    followed = _followed(rows, new)

    earlier, outreach = _under(history, known.latest_findings(rows)), _outreach(worklist.program)
    found = {each.worklist: each for each in earlier.lists}
    found |= dict(_followed_further(worklist, followed, earlier, history, outreach))
    if after and after.cohort != worklist.cohort and history.definition in ("", "listed"):
        found |= dict(_against_the_table(worklist, after, found, outreach))
    _keep(new[-1], history, found.values())
    return new


@transaction.atomic
def forget_unneeded(program: Program) -> None:
    """Keep the followed lists, and of the rest only what the next few undos would go back to."""
    standing = known.standing(program.locked(pause_work=False))
    own = Monitoring.objects.filter(worklist__program=program).defer("findings_json")
    # A slower build may still be reading the files of the worklist before the live one.
    newest = list(own.order_by("-pk").values_list("pk", flat=True)[:2])
    undone = own.exclude(pk__in=standing.values("pk")).exclude(pk__in=newest)
    recent = {each.pk for each in Worklist.objects.recent(program)}
    earlier = standing.exclude(outcomes=None).reverse()[UNDOS_KEPT + 1 :]
    old = [row for row in earlier if row.pk not in recent]
    files = [row.outcomes for row in (*old, *undone)] + [row.patients for row in undone]
    own.filter(pk__in=[row.pk for row in old]).update(outcomes=None, findings_json="", slips=[])
    undone.delete()
    for file in filter(None, files):
        file.discard()


def _past(after: Worklist | None) -> QuerySet[Worklist]:
    if after is None:
        return Worklist.objects.none()
    return Worklist.objects.history(after.program).filter(from_test_rows=False, pk__lte=after.pk)


def _month(worklist: Worklist) -> tuple[int, int, int]:
    return worklist.release.analysis_id, worklist.dated.year, worklist.dated.month


def _followed(rows: QuerySet[Monitoring], new: list[Monitoring]) -> list[Monitoring]:
    """The rows that are followed, oldest first, with those of the `new` that now begin to be.

    Weekly lists share their patients, so only an analysis's first in a month is followed.
    """
    followed = list(rows.exclude(patients=None).select_related("patients", "worklist__release"))
    taken = {_month(row.worklist) for row in followed}
    for row in new:
        if _month(row.worklist) not in taken and _is_a_forecast(row.worklist):
            taken.add(_month(row.worklist))
            patients = FollowedList.of(row.worklist.ranking()).to_bytes()
            row.patients = StoredFile.objects.store(row.worklist.program, "followed", patients)
            followed.append(row)
    return sorted(followed, key=lambda row: (row.worklist.dated, row.worklist.pk))


def _under(history: OutcomeHistory, earlier: MonitoringFindings) -> MonitoringFindings:
    """The earlier findings. Under another definition of the outcome, none is settled."""
    if history.definition == earlier.definition:
        return earlier
    unsettled = (replace(each, seen_until=date.min) for each in earlier.lists)
    return replace(earlier, lists=tuple(unsettled))


def _followed_further(
    worklist: Worklist,
    followed: list[Monitoring],
    earlier: MonitoringFindings,
    history: OutcomeHistory,
    outreach: Outreach,
) -> Iterator[tuple[int, ListFindings]]:
    """New findings of the lists that are due for them.

    Most wait for the month's first refresh, which keeps the weekly ones quick.
    """
    found = {each.worklist: each for each in earlier.lists}
    judged = earlier.of_analysis(worklist.release.analysis_id).latest_looks()
    pressing = {own.worklist for own, _ in judged} | {row.pk for row in followed[-2:]}
    begins_a_month = any(row.pk == worklist.pk for row in followed)
    next_dates = [*(row.worklist.dated for row in followed[1:]), None]
    for row, next_date in zip(followed, next_dates, strict=False):
        own = found.get(row.pk) or _blank(row.worklist)
        is_open = history.until or not own.reach or (worklist.dated - own.dated).days <= YEAR
        is_due = begins_a_month or row.pk in pressing or own.has_a_new_look(history.until)
        if row.patients and is_open and (is_due or not own.reach) and not own.is_settled(12):
            follower = Follower(own, FollowedList.from_bytes(row.patients.read()), outreach)
            usable = history if _predicts(row.worklist, history) else OutcomeHistory()
            yield row.pk, follower.through(usable, next_date)


def _keep(row: Monitoring, history: OutcomeHistory, found: Iterable[ListFindings]) -> None:
    """Give a new worklist's row all that is known as it goes live."""
    lists = sorted(found, key=lambda each: (each.dated, each.worklist))
    findings = MonitoringFindings(history.definition, history.until, tuple(lists))
    row.outcomes = StoredFile.objects.store(row.worklist.program, "outcomes", history.to_bytes())
    row.findings_json = FINDINGS.to_json(findings).decode()
    row.slips = list(map(str, slips_in(findings.of_analysis(row.worklist.release.analysis_id))))


def _is_a_forecast(worklist: Worklist) -> bool:
    """Not if its outcomes were known, or the model has learned from records after its date."""
    learned_from = worklist.release.analysis.cohort
    if learned_from.report and worklist.dated < learned_from.as_of:
        return False
    return worklist.size > 0 and not worklist.ranking().table.labelled.any()


def _predicts(worklist: Worklist, history: OutcomeHistory) -> bool:
    """Whether the list's risks are of these visits, in 12 months."""
    analysis = worklist.release.analysis
    definitions = {known.definition_of(analysis.cohort), history.definition} - {"", "listed"}
    return len(definitions) < 2 and analysis.settings.model.outcome_months == 12


def _blank(worklist: Worklist) -> ListFindings:
    release = worklist.release
    return ListFindings(worklist.pk, worklist.dated, release.number, release.analysis_id)


def _against_the_table(
    worklist: Worklist, after: Worklist, found: dict[int, ListFindings], outreach: Outreach
) -> Iterator[tuple[int, ListFindings]]:
    """Each period's last list, against the outcomes that the new table has for that period."""
    cohort, months = worklist.require_cohort(), after.release.analysis.settings.model.outcome_months
    table, imported_on = cohort.table_without_features(), timezone.localdate(cohort.created_at)
    periods = table.layout.periods or (Period(""),)
    labelled = (periods[each] for each in set(table.period[table.labelled]))
    # Until a period's outcome window has ended, a 0 means only "none so far".
    arrived = [p.label for p in labelled if not p.end or months_after(p.end, months) < imported_on]
    past = _past(after).exclude(cohort=worklist.cohort).filter(period__in=arrived)
    for last in filter(_is_a_forecast, {each.period: each for each in past}.values()):
        own, ranking = found.get(last.pk) or _blank(last), last.ranking()
        now = Follower(own, FollowedList.of(ranking), outreach).against(outcomes_in(table, ranking))
        if now is not own:
            yield last.pk, now


def _outreach(program: Program) -> Outreach:
    """A corrected line does not count. Whoever is enrolled has been reached."""
    reaching = Q(status=Status.ENROLLED) | Q(kind=Activity.Kind.CALL, reason=Call.REACHED)
    lines = Activity.objects.standing().filter(reaching, enrollment__program=program)
    reached, enrolled = set(), {}
    for id, status, at in lines.values_list("enrollment__patient__record_number", "status", "at"):
        reached.add(id)
        if status == Status.ENROLLED:
            enrolled[id] = timezone.localdate(at)  # The lines come newest first.
    return Outreach(list(reached), enrolled)
