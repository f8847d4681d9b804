"""What the program has done so far. None of it measures what the program has prevented."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import median, quantiles
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce, TruncDate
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


@dataclass(frozen=True)
class Dates:
    """The days from `start` to `end`, both included. Either may be left open."""

    start: date | None = None
    end: date | None = None

    def __bool__(self) -> bool:
        return bool(self.start or self.end)

    def __contains__(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.end or day)

    def hold(self, day: str) -> Q:
        """Whether the field or annotation of this name is one of them."""
        ends = {f"{day}__gte": self.start, f"{day}__lte": self.end}
        return Q(**{lookup: end for lookup, end in ends.items() if end})


ALWAYS = Dates()


def funnel(live: Worklist, dates: Dates = ALWAYS) -> list[tuple[str, int]]:
    """How many patients got as far as each stage on these days. A corrected line does not count."""
    reached = Q(kind=Activity.Kind.CALL, reason=Call.REACHED) | Q(status=Status.ENROLLED)
    stages = {
        "Reviewed": Q(kind=Activity.Kind.DECISION),
        "Contact started": Q(status=Status.CONTACTING) | Q(kind=Activity.Kind.CALL),
        "Reached": reached,
        "Enrolled": Q(status=Status.ENROLLED),
    }
    counts = _uncorrected(live.program, dates).aggregate(
        **{
            f"n{n}": Count("enrollment", filter=q, distinct=True)
            for n, q in enumerate(stages.values())
        }
    )
    if dates:
        first = "Worked on", _in_play(live.program, dates).count()
    else:
        first = "Flagged, referred or picked", _listed(live)
    return [first, *zip(stages, counts.values(), strict=True)]


def waits(program: Program, dates: Dates = ALWAYS) -> list[Wait]:
    """Of the patients whose first such call was on one of these days."""
    calls = _uncorrected(program).filter(kind=Activity.Kind.CALL)
    firsts: dict[str, dict[int, tuple[date, float]]] = {"First call": {}, "First reached": {}}
    fields = ("enrollment", "enrollment__listed_at", "reason", "at", "dated")
    for enrollment, listed_at, result, at, dated in calls.values_list(*fields):
        late_by = timezone.localdate(at) - dated if dated else timedelta()
        call = dated or timezone.localdate(at), _days(listed_at, at - late_by)
        for name in firsts if result == Call.REACHED else ["First call"]:
            firsts[name][enrollment] = min(call, firsts[name].get(enrollment, call))
    within = {
        name: [days for day, days in own.values() if day in dates] for name, own in firsts.items()
    }
    return [_wait(name, days) for name, days in within.items() if days]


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


def interventions_used(program: Program, dates: Dates = ALWAYS) -> list[dict[str, Any]]:
    """Of the items now in care plans, those that were added on these days, and those done."""
    added = _uncorrected(program, dates).filter(kind=Activity.Kind.PLAN, reason="Added")
    added = added.filter(enrollment=OuterRef("enrollment"), note__contains=OuterRef("intervention"))
    items = PlanItem.objects.filter(enrollment__program=program).values("intervention")
    counted = items.annotate(
        planned=Count("pk", filter=Q(Exists(added)) if dates else None),
        done=Count("done_at", filter=dates.hold("done_at__date") or None),
    ).exclude(planned=0, done=0)
    return [dict(row) for row in counted.order_by("-planned", "intervention")]


def closures(program: Program, dates: Dates = ALWAYS) -> list[tuple[str, str, int]]:
    """Why patients did not enroll, or left: status, reason and how often, commonest first."""
    lines = _uncorrected(program, dates).filter(status__in=CLOSED)
    lines = lines.filter(enrollment__in=_in_play(program))
    closed = Counter(
        (Status(status).label, "" if status in (Status.DIED, Status.UNREACHED) else why)
        for status, why in lines.values_list("status", "reason")
    )
    return [(status, why, n) for (status, why), n in closed.most_common()]


def _in_play(program: Program, dates: Dates = ALWAYS) -> QuerySet[Enrollment]:
    """The patients who were worked on. One of whom there is only a death on record was not."""
    work = _uncorrected(program, dates).filter(enrollment=OuterRef("pk"))
    work = work.exclude(kind__in=(Activity.Kind.DEATH, Activity.Kind.CORRECTION))
    work = work.exclude(kind=Activity.Kind.NOTE, by=None)
    return Enrollment.objects.started(program.pk).filter(Exists(work))


def _uncorrected(program: Program, dates: Dates = ALWAYS) -> QuerySet[Activity]:
    lines = Activity.objects.filter(enrollment__program=program, correction__isnull=True).order_by()
    return lines.alias(on=Coalesce("dated", TruncDate("at"))).filter(dates.hold("on"))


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
