"""What the program has done so far. None of it measures what the program has prevented."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import BooleanField, Count, Exists, ExpressionWrapper, OuterRef, Q, QuerySet
from django.utils import timezone

from asthma_portal.programs.models import Program, User
from asthma_portal.selecting import select_columns
from care.models import Activity, Enrollment, PlanItem, Task, Worklist
from care.workflow import CLOSED, Call, Status
from care.worklist.columns import EntryColumns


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

    def among(self, days: pd.Series) -> pd.Series:
        return days.between(
            pd.Timestamp(self.start or date.min), pd.Timestamp(self.end or date.max)
        )

    def hold(self, day: str) -> Q:
        """Whether the field of this name is one of them."""
        ends = {f"{day}__gte": self.start, f"{day}__lte": self.end}
        return Q(**{lookup: end for lookup, end in ends.items() if end})

    def hold_time(self, moment: str) -> Q:
        """As `hold`, for a field that has a time. SQLite would call Python for each one's date."""
        zone, ends = timezone.get_current_timezone(), {}
        if self.start and self.start > date.min:
            ends[f"{moment}__gte"] = datetime.combine(self.start, time(), zone)
        if self.end and self.end < date.max:
            ends[f"{moment}__lt"] = datetime.combine(self.end + timedelta(1), time(), zone)
        return Q(**ends)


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
    is_reached = ExpressionWrapper(Q(reason=Call.REACHED), BooleanField())
    keys, at, dated, reached = select_columns(calls, "enrollment", "at", "dated", is_reached)
    started, since = select_columns(Enrollment.objects.started(program.pk), "pk", "listed_at")
    enrollment, times = np.array(keys, int), _times(at)
    listed = _times(since).set_axis(np.array(started, int)).reindex(enrollment).to_numpy()
    local = times.dt.tz_localize("UTC").dt.tz_convert(timezone.get_current_timezone())
    written = local.dt.tz_localize(None).dt.floor("D")
    day = _times(dated).fillna(written)
    days = ((times - (written - day) - listed) / timedelta(days=1)).clip(lower=0)
    found = pd.DataFrame({"day": day, "days": days}).set_axis(enrollment)
    waited = []
    for name, own in {"First call": found, "First reached": found[np.array(reached, bool)]}.items():
        first = own.dropna().groupby(level=0).min()
        if len(within := first["days"][dates.among(first["day"])]):
            waited.append(Wait(name, len(within), *within.quantile([0.5, 0.9]).tolist()))
    return waited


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
        done=Count("done_at", filter=dates.hold_time("done_at") or None),
    ).exclude(planned=0, done=0)
    return [dict(row) for row in counted.order_by("-planned", "intervention")]


def closures(program: Program, dates: Dates = ALWAYS) -> list[tuple[str, str, int]]:
    """Why patients did not enroll, or left: status, reason and how often, commonest first."""
    lines = _uncorrected(program, dates).exclude(status="").filter(status__in=CLOSED)
    lines = lines.filter(_has_work("enrollment"), enrollment__listed_at__isnull=False)
    closed = Counter(
        (Status(status).label, "" if status in (Status.DIED, Status.UNREACHED) else why)
        for status, why in lines.values_list("status", "reason")
    )
    return [(status, why, n) for (status, why), n in closed.most_common()]


def _in_play(program: Program, dates: Dates = ALWAYS) -> QuerySet[Enrollment]:
    """The patients who were worked on. One of whom there is only a death on record was not."""
    return Enrollment.objects.started(program.pk).filter(_has_work("pk", dates))


def _has_work(enrollment: str, dates: Dates = ALWAYS) -> Exists:
    work = _standing(dates).filter(enrollment=OuterRef(enrollment))
    work = work.exclude(kind__in=(Activity.Kind.DEATH, Activity.Kind.CORRECTION))
    return Exists(work.exclude(kind=Activity.Kind.NOTE, by=None))


def _uncorrected(program: Program, dates: Dates = ALWAYS) -> QuerySet[Activity]:
    return _standing(dates).filter(enrollment__program=program)


def _standing(dates: Dates) -> QuerySet[Activity]:
    corrected = Activity.objects.filter(corrects__gt=0).values("corrects")
    lines = Activity.objects.exclude(pk__in=corrected).order_by()
    return lines.filter(
        dates.hold("dated") | Q(dates.hold_time("at"), dated=None) if dates else Q()
    )


def _listed(live: Worklist) -> int:
    """How many patients are flagged or meet an urgent check now, or have been worked on."""
    entries = EntryColumns.of(live)
    listed = entries.urgent | entries.among(*select_columns(_in_play(live.program), "patient"))
    return live.flagged + int(listed[live.flagged :].sum())


def _times(texts: list[str | None]) -> pd.Series:
    """Days, or times in UTC, as either database writes them."""
    plain = pc.replace_substring(pa.array(texts, pa.string()), "+00:00", "")
    return pd.Series(plain.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))


def _owner(row: dict[str, Any]) -> str:
    return str(row["owner"]).casefold()
