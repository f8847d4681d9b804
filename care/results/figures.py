"""What the program has done so far. None of it measures what the program has prevented."""

from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from django.db.models import (
    BooleanField,
    Count,
    Exists,
    Expression,
    ExpressionWrapper,
    OuterRef,
    Q,
    QuerySet,
)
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


class WorkDone:
    """A program's calls and moves, read once to be counted. A corrected line does not count.

    Each frame is indexed by enrollment.
    """

    def __init__(self, program: Program, dates: Dates = ALWAYS) -> None:
        self._program, self._dates, lines = program, dates, _uncorrected(program)
        keys, self._patients, since = select_columns(
            _in_play(program), "pk", "patient", "listed_at"
        )
        self._listed_at = _times(since).set_axis(np.array(keys, int))
        calls = lines.filter(kind=Activity.Kind.CALL)
        self._calls = _when(calls, reached=_is(reason=Call.REACHED))
        moves = lines.filter(~Q(status="") | Q(kind=Activity.Kind.DECISION))
        found = _when(
            moves, status="status", why="reason", decided=_is(kind=Activity.Kind.DECISION)
        )
        self._moves = found[dates.among(found["day"])]

    def funnel(self, live: Worklist) -> list[tuple[str, int]]:
        """How many patients got as far as each stage on these days."""
        moves, calls = self._moves, self._calls[self._dates.among(self._calls["day"])]
        enrolled = moves.index[moves["status"] == Status.ENROLLED]
        stages = {
            "Reviewed": moves.index[moves["decided"] == 1],
            "Contact started": calls.index.append(
                moves.index[moves["status"] == Status.CONTACTING]
            ),
            "Reached": calls.index[calls["reached"] == 1].append(enrolled),
            "Enrolled": enrolled,
        }
        if self._dates:
            first = "Worked on", _in_play(self._program, self._dates).count()
        else:
            entries = EntryColumns.of(live)
            added = (entries.urgent | entries.among(self._patients))[live.flagged :]
            first = "Flagged, referred or picked", live.flagged + int(added.sum())
        return [first, *((name, own.nunique()) for name, own in stages.items())]

    def waits(self) -> list[Wait]:
        """Of the patients whose first such call was on one of these days."""
        calls, waited = self._calls[["day", "at"]], []
        reached = calls[self._calls["reached"] == 1]
        for name, own in {"First call": calls, "First reached": reached}.items():
            first = own.groupby(level=0).min()
            since = self._listed_at.reindex(first.index)
            days = pd.to_timedelta(first["at"] - since) / timedelta(days=1)
            if len(within := days[self._dates.among(first["day"])].dropna().clip(lower=0)):
                waited.append(Wait(name, len(within), *within.quantile([0.5, 0.9]).tolist()))
        return waited

    def closures(self) -> list[tuple[str, str, int]]:
        """Why patients did not enroll, or left: status, reason and how often, commonest first."""
        moves = self._moves
        lines = moves[moves["status"].isin(CLOSED) & moves.index.isin(self._listed_at.index)]
        closed = Counter(
            (Status(status).label, "" if status in (Status.DIED, Status.UNREACHED) else why)
            for status, why in zip(lines["status"].tolist(), lines["why"].tolist(), strict=True)
        )
        return [(status, why, n) for (status, why), n in closed.most_common()]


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


def _in_play(program: Program, dates: Dates = ALWAYS) -> QuerySet[Enrollment]:
    """The patients who were worked on. One of whom there is only a death on record was not."""
    work = _standing(dates).filter(enrollment=OuterRef("pk"))
    work = work.exclude(kind__in=(Activity.Kind.DEATH, Activity.Kind.CORRECTION))
    has_work = Exists(work.exclude(kind=Activity.Kind.NOTE, by=None))
    return Enrollment.objects.started(program.pk).filter(has_work)


def _uncorrected(program: Program, dates: Dates = ALWAYS) -> QuerySet[Activity]:
    return _standing(dates).filter(enrollment__program=program)


def _standing(dates: Dates) -> QuerySet[Activity]:
    corrected = Activity.objects.filter(corrects__gt=0).values("corrects")
    lines = Activity.objects.exclude(pk__in=corrected).order_by()
    return lines.filter(
        dates.hold("dated") | Q(dates.hold_time("at"), dated=None) if dates else Q()
    )


def _when(lines: QuerySet[Activity], **fields: str | Expression) -> pd.DataFrame:
    """By enrollment, these fields and each line's `day`. A backdated line's `at` moves to it."""
    keys, at, dated, *columns = select_columns(lines, "enrollment", "at", "dated", *fields.values())
    times, zone = _times(at), timezone.get_current_timezone()
    written = times.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None).dt.floor("D")
    day = _times(dated).fillna(written)
    others = {name: np.array(own) for name, own in zip(fields, columns, strict=True)}
    found = pd.DataFrame({"day": day, "at": times - (written - day), **others})
    return found.set_axis(np.array(keys, int))


def _is(**condition: str) -> Expression:
    return ExpressionWrapper(Q(**condition), BooleanField())


def _times(texts: list[str | None]) -> pd.Series:
    """Days, or times in UTC, as either database writes them."""
    plain = pc.replace_substring(pa.array(texts, pa.string()), "+00:00", "")
    return pd.Series(plain.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False))


def _owner(row: dict[str, Any]) -> str:
    return str(row["owner"]).casefold()
