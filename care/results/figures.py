"""What the program has done so far. None of it measures what the program has prevented."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median, quantiles
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from asthma_portal.programs.models import Program, User
from care.models import Activity, Enrollment, PlanItem, Task, Worklist
from care.workflow import CLOSED, Call, Status
from care.worklist.columns import EntryColumns

SECONDS_A_DAY = 24 * 3600


@dataclass(frozen=True)
class Wait:
    """How many days patients waited from being flagged or referred.

    Nine in ten of `patients` waited `most` or fewer.
    """

    name: str
    patients: int
    median: float
    most: float


def funnel(live: Worklist) -> list[tuple[str, int]]:
    """How many patients have ever got as far as each stage. A corrected line does not count."""
    reached = Q(kind=Activity.Kind.CALL, reason=Call.REACHED) | Q(status=Status.ENROLLED)
    stages = {
        "Reviewed": Q(kind=Activity.Kind.DECISION),
        "Contact started": Q(status=Status.CONTACTING) | Q(kind=Activity.Kind.CALL),
        "Reached": reached,
        "Enrolled": Q(status=Status.ENROLLED),
    }
    counts = _uncorrected(live.program).aggregate(
        **{
            f"n{n}": Count("enrollment", filter=q, distinct=True)
            for n, q in enumerate(stages.values())
        }
    )
    return [
        ("Flagged, referred or picked", _listed(live)),
        *zip(stages, counts.values(), strict=True),
    ]


def waits(program: Program) -> list[Wait]:
    calls = _uncorrected(program).filter(kind=Activity.Kind.CALL)
    firsts: dict[str, dict[int, float]] = {"First call": {}, "First reached": {}}
    fields = ("enrollment", "enrollment__listed_at", "reason", "at", "dated")
    for enrollment, listed_at, result, at, dated in calls.values_list(*fields):
        late_by = timezone.localdate(at) - dated if dated else timedelta()
        days = _days(listed_at, at - late_by)
        for name in firsts if result == Call.REACHED else ["First call"]:
            firsts[name][enrollment] = min(days, firsts[name].get(enrollment, days))
    return [_wait(name, list(days.values())) for name, days in firsts.items() if days]


def caseloads(program: Program) -> list[dict[str, Any]]:
    """Open patients by owner and status, whether or not the owner is still a member."""
    today = timezone.localdate()
    overdue = Task.objects.filter(enrollment=OuterRef("pk"), due__lt=today)
    open_work = Enrollment.objects.filter(program=program, owner__isnull=False)
    rows = (
        open_work.exclude(status__in=CLOSED)
        .values("owner")
        .annotate(
            **{
                status.value: Count("pk", filter=Q(status=status))
                for status in Status
                if status not in CLOSED
            },
            overdue=Count("pk", filter=Exists(overdue)),
        )
    )
    owners = User.objects.in_bulk([row["owner"] for row in rows])
    return sorted(({**row, "owner": str(owners[row["owner"]])} for row in rows), key=_owner)


def interventions_used(program: Program) -> list[dict[str, Any]]:
    items = PlanItem.objects.filter(enrollment__program=program).values("intervention")
    counted = items.annotate(planned=Count("pk"), done=Count("done_at"))
    return [dict(row) for row in counted.order_by("-planned", "intervention")]


def closures(program: Program) -> list[tuple[str, str, int]]:
    """Why patients did not enroll, or left: status, reason and how often, commonest first."""
    lines = _uncorrected(program).filter(status__in=CLOSED)
    lines = lines.filter(enrollment__in=_in_play(program))
    closed = Counter(
        (Status(status).label, "" if status in (Status.DIED, Status.UNREACHED) else why)
        for status, why in lines.values_list("status", "reason")
    )
    return [(status, why, n) for (status, why), n in closed.most_common()]


def _in_play(program: Program) -> QuerySet[Enrollment]:
    """The patients who were worked on. One of whom there is only a death on record was not."""
    work = _uncorrected(program).filter(enrollment=OuterRef("pk"))
    work = work.exclude(kind__in=(Activity.Kind.DEATH, Activity.Kind.CORRECTION))
    work = work.exclude(kind=Activity.Kind.NOTE, by=None)
    return Enrollment.objects.started(program.pk).filter(Exists(work))


def _uncorrected(program: Program) -> QuerySet[Activity]:
    return Activity.objects.filter(enrollment__program=program, correction__isnull=True).order_by()


def _listed(live: Worklist) -> int:
    """How many patients are flagged or meet an urgent check now, or have been worked on."""
    entries = EntryColumns.of(live)
    listed = entries.urgent | entries.among(
        _in_play(live.program).values_list("patient", flat=True)
    )
    return live.flagged + int(listed[live.flagged :].sum())


def _days(start: datetime, end: datetime) -> float:
    return max(0.0, (end - start).total_seconds() / SECONDS_A_DAY)


def _wait(name: str, days: list[float]) -> Wait:
    most = quantiles(days, n=10, method="inclusive")[-1] if len(days) > 1 else days[0]
    return Wait(name, len(days), median(days), most)


def _owner(row: dict[str, Any]) -> str:
    return str(row["owner"]).casefold()
