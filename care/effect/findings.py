"""What a draw has shown so far, from the outcomes that the live worklist knows."""

from dataclasses import dataclass
from datetime import date, datetime

import numpy as np
import pandas as pd
from django.db.models import Count
from django.db.models.functions import TruncDate
from django.utils import timezone

from asthma_portal.caching import cached
from care.effect.estimates import DrawnPatients, VisitsAvoided, visits_avoided
from care.effect.yearly import year_of
from care.models import Activity, Draw, DrawPlan, Worklist
from care.models.draws import FOLLOWED_FOR, YEARLY
from care.monitoring.history import outcome_history
from care.workflow import Status
from scoring.stats.auc import Estimate

YEAR = FOLLOWED_FOR.days
Followed = tuple[pd.DataFrame, date | None, str]
"""A row for each drawn patient, the last day of the records, and their meaning of a visit."""


@dataclass(frozen=True)
class DrawnGroup:
    """One group's totals. `left` counts those whom the records lost, or who died, on the way."""

    name: str
    patients: int
    risk: float | None
    enrolled: int
    left: int
    years: float
    visits: int

    @property
    def rate(self) -> float | None:
        """Visits per 100 patients a year."""
        return 100 * self.visits / self.years if self.years else None


@dataclass(frozen=True)
class EffectFindings:
    """`until` is the last day of the records, and `definition` their meaning of a visit."""

    plan: DrawPlan
    until: date | None
    definition: str
    groups: list[DrawnGroup]
    outside: dict[str, int]
    avoided: VisitsAvoided | None

    @property
    def is_due(self) -> bool:
        return timezone.localdate() >= self.plan.ends_on

    @property
    def has_another_outcome(self) -> bool:
        return self.plan.definition != self.definition

    @property
    def is_final(self) -> bool:
        """Whether the planned date has come, and records of the planned outcome reach it."""
        is_covered = self.until is not None and self.until >= self.plan.ends_on
        return self.is_due and is_covered and not self.has_another_outcome

    @property
    def rows(self) -> list[tuple[str, Estimate | None, Estimate | None]]:
        """Each measure in visits and in dollars."""
        assert self.avoided
        hundreds = self.groups[0].years / 100
        measures = {
            "Per 100 offered first, a year": self.avoided.per_offered,
            "Per 100 enrolled, a year": self.avoided.per_enrolled,
            "In all, among those offered first": _times(self.avoided.per_offered, hundreds),
        }
        cost = self.plan.visit_cost
        return [(name, each, each and _times(each, cost)) for name, each in measures.items()]


def findings(plan: DrawPlan, live: Worklist) -> EffectFindings:
    """Compare everyone in the group that they were drawn into, whatever became of them."""
    drawn, until, definition = _followed(plan, live.pk, live.went_live_at)
    enrolled_on = _days_to_enroll(plan, drawn)
    enrolled_on += drawn["before_draw"]
    drawn = drawn.assign(enrolled=enrolled_on <= drawn["planned"])
    days_enrolled = (drawn["days"] - enrolled_on.clip(lower=0)).clip(lower=0).fillna(0)
    patients = DrawnPatients(
        offered=drawn["offered"].to_numpy(bool),
        risk=drawn["risk"].to_numpy(float),
        years=drawn["days"].to_numpy(float) / YEAR,
        visits=drawn["visits"].to_numpy(float),
        years_enrolled=days_enrolled.to_numpy(float) / YEAR,
    )
    groups = [
        _group(Draw.Group.FIRST.label, drawn[patients.offered]),
        _group(Draw.Group.WAITING.label, drawn[~patients.offered]),
    ]
    kept_out = plan.draws.filter(group=Draw.Group.OUTSIDE).values_list("cause").order_by("cause")
    outside = {Draw.Cause(cause).label: count for cause, count in kept_out.annotate(Count("pk"))}
    return EffectFindings(plan, until, definition, groups, outside, visits_avoided(patients))


@cached(4)
def _followed(plan: DrawPlan, worklist: int, went_live_at: datetime | None) -> Followed:
    """Each drawn patient's days and visits. Only a new worklist, which keys the cache, adds any."""
    fields = ["patient", "patient__record_number", "drawn_on", "risk", "group"]
    lines = plan.draws.exclude(group=Draw.Group.OUTSIDE).values_list(*fields)
    drawn = pd.DataFrame(list(lines), columns=fields).set_index("patient")
    days = drawn["drawn_on"].tolist()
    drawn["drawn_on"] = [day.toordinal() for day in days]
    drawn["offered"] = drawn.pop("group") == Draw.Group.FIRST
    ids = drawn.pop("patient__record_number").tolist()
    return _by_year(plan, drawn, days) if plan.is_yearly else _by_date(plan, drawn, days, ids)


def _by_date(plan: DrawPlan, drawn: pd.DataFrame, days: list[date], ids: list[str]) -> Followed:
    history = outcome_history(plan.program)
    follow_up = history.follow(ids, days)
    planned = np.array([min((plan.ends_on - day).days, YEAR) for day in days], int)
    counted = follow_up.visit_day <= planned[follow_up.visit_patient]
    drawn = drawn.assign(
        before_draw=0,
        planned=planned,
        days=np.minimum(follow_up.days, planned),
        left=follow_up.days < np.minimum(follow_up.possible, planned),
        visits=np.bincount(follow_up.visit_patient[counted], minlength=len(drawn)),
    )
    return drawn, history.until, history.definition


def _by_year(plan: DrawPlan, drawn: pd.DataFrame, days: list[date]) -> Followed:
    """Each is followed for their whole calendar year or, if no table has told of it, not at all."""
    had_it = pd.Series(plan.yearly_outcomes(), dtype=float).reindex(drawn.index)
    years, known = np.array(list(map(year_of, days)), int), had_it.notna().to_numpy()
    has_come = np.isin(years, years[known])
    drawn = drawn.assign(
        before_draw=[(day - date(year_of(day), 1, 1)).days for day in days],
        planned=YEAR,
        days=YEAR * known,
        left=has_come & ~known,
        visits=had_it.fillna(0),
    )
    return drawn, plan.ends_on if has_come.all() else None, YEARLY


def _days_to_enroll(plan: DrawPlan, drawn: pd.DataFrame) -> pd.Series:
    """From each patient's draw to their first enrollment after it. NaN if there is none."""
    lines = Activity.objects.filter(enrollment__program=plan.program_id, status=Status.ENROLLED)
    pairs = lines.standing().order_by().values_list("enrollment__patient", TruncDate("at"))
    days = pd.Series([day.toordinal() for _, day in pairs], [key for key, _ in pairs], float)
    days -= drawn["drawn_on"].reindex(days.index)
    return days[days >= 0].groupby(level=0).min().reindex(drawn.index)


def _group(name: str, own: pd.DataFrame) -> DrawnGroup:
    enrolled, left, days, visits = map(int, own[["enrolled", "left", "days", "visits"]].sum())
    risk = float(own["risk"].mean()) if len(own) else None
    return DrawnGroup(name, len(own), risk, enrolled, left, days / YEAR, visits)


def _times(estimate: Estimate, factor: float) -> Estimate:
    return Estimate(estimate.value * factor, estimate.low * factor, estimate.high * factor)
