"""Who may be drawn, and whose need or present care keeps them from waiting."""

import math
from collections.abc import Iterable
from datetime import date

import pandas as pd
from django.db.models import Q

from asthma_portal.errors import InputError
from care.effect import yearly
from care.effect.lots import BLOCK
from care.effect.power import Forecast, YearlyForecast
from care.models import Draw, DrawPlan, Enrollment, Event, Worklist
from care.models.draws import YEARLY
from care.monitoring.history import outcome_history
from care.workflow import Status
from care.worklist.columns import EntryColumns
from cohorts.happenings import HOSPITAL

Cause = Draw.Cause
UNMEASURABLE = (
    "Nothing could be measured, so patients would wait in vain. A draw needs the dates of hospital "
    "visits, or a table of calendar years whose outcome is the next year's. Refresh from records, "
    "or from a table with a column for the last hospital visit."
)


def causes(worklist: Worklist, highest_percent: int) -> dict[int, Cause]:
    """By patient, why they must not wait. Of several causes, the last below is given."""
    entries, program = EntryColumns.of(worklist), worklist.program_id
    enrollments = Enrollment.objects.filter(program=program).values_list("patient", flat=True)
    visits = Event.objects.open().filter(program=program, kind__in=HOSPITAL)
    in_hand = ~Q(status=Status.TO_REVIEW, owner=None) | Q(contacts__do_not_contact=True)
    patients: dict[Cause, Iterable[int]] = {
        Cause.IN_HAND: enrollments.filter(in_hand),
        Cause.REFERRAL: enrollments.filter(referred=True),
        Cause.HIGHEST: entries.patients[: math.ceil(worklist.flagged * highest_percent / 100)],
        Cause.HOSPITAL: [
            *visits.values_list("patient", flat=True),
            *enrollments.filter(brought_back=True),
        ],
        Cause.URGENT: entries.patients[entries.urgent],
    }
    return {int(patient): cause for cause, own in patients.items() for patient in own}


def not_yet_drawn(worklist: Worklist) -> pd.Series:
    """The risks of the flagged who have never been drawn or kept outside, by patient."""
    patients = EntryColumns.of(worklist).patients[: worklist.flagged]
    risks = pd.Series(worklist.ranking().risk[: worklist.flagged], patients, float)
    drawn = Draw.objects.filter(plan__program=worklist.program_id)
    return risks[~patients.isin(list(drawn.values_list("patient", flat=True)))]


def fit_to_data(plan: DrawPlan, worklist: Worklist) -> None:
    """Give a new plan the outcome that the data can show and, if that is yearly, a year's end."""
    plan.definition = outcome_history(plan.program).definition or YEARLY
    if plan.is_yearly:
        if not yearly.has_yearly_outcomes(worklist):
            raise InputError(UNMEASURABLE)
        plan.ends_on = yearly.planned_date(plan.started_on, plan.ends_on)


def forecast(
    plan: DrawPlan, worklist: Worklist, *, uptake: float, newly_flagged: float
) -> Forecast:
    """The forecast for a plan that would start on this worklist.

    Places go first to the flagged who are outside the draw and still to be enrolled.
    """
    why, risks = causes(worklist, plan.highest_percent), not_yet_drawn(worklist)
    inside = risks[~risks.index.isin(list(why))]
    if inside.empty:
        raise InputError("No flagged patient is left to draw: each is outside it, or was drawn.")
    enrollments = Enrollment.objects.filter(program=plan.program)
    decided = enrollments.exclude(status__in=(Status.TO_REVIEW, Status.CONTACTING))
    ahead = set(risks.index).intersection(why) - set(decided.values_list("patient", flat=True))
    free = plan.program.capacity - enrollments.filter(status=Status.ENROLLED).count()
    places, share = max(free - uptake * len(ahead), 0), plan.sixths_offered / BLOCK
    terms = inside.to_numpy(), places, share, uptake, newly_flagged
    if not plan.is_yearly:
        return Forecast(*terms)
    first_end = date(yearly.year_of(plan.started_on), 12, 31)
    return YearlyForecast(*terms, (first_end - plan.started_on).days / 365)
