"""The demo's draw. Enrolling changes no synthetic record, so there is no effect to find."""

from datetime import date, timedelta

import numpy as np
from django.utils import timezone

from asthma_portal.programs.models import Program, User
from care.actions.draws import draw, store_plan
from care.effect.eligibility import forecast
from care.models import DrawPlan, Worklist

YEARS = 3


def add_draw(*, program: Program, admin: User, day: date) -> None:
    """Draw the live worklist as if on a past day. The first call also stores the plan."""
    live = Worklist.objects.get(program=program, is_live=True)
    if (plan := DrawPlan.objects.running(program.pk)) is None:
        plan = DrawPlan(
            program=program,
            approved_by="Nobody: this draw and its patients are synthetic",
            started_on=day,
            ends_on=day + timedelta(365 * YEARS),
            sixths_offered=DrawPlan.Share.HALF,
            highest_percent=10,
            visit_cost=3_000,
            reduction_percent=30,
        )
        plan.power = forecast(plan, live, uptake=0.6, newly_flagged=0.5).power(0.3, YEARS)
        store_plan(plan=plan, by=admin)
    # The refresh has drawn its newly flagged as of today. These seeded lots take their place.
    plan.draws.filter(drawn_on=timezone.localdate()).delete()
    draw(plan=plan, worklist=live, day=day, rng=np.random.default_rng(live.pk), by=admin)
