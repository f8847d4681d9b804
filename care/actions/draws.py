"""Turning a draw on, drawing patients as they are flagged, and stopping it."""

from datetime import date
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from asthma_portal import audit
from asthma_portal.errors import InputError
from asthma_portal.programs.access import require_role
from asthma_portal.programs.models import Program, Role, User
from care.audit_events import CareEvent
from care.building.live import BATCH
from care.effect.eligibility import Cause, causes, fit_to_data, not_yet_drawn
from care.effect.lots import BLOCK, draw_lots
from care.effect.yearly import outcomes_by_year, year_of
from care.models import Draw, DrawPlan, Worklist, YearlyOutcome
from care.models.draws import YEARLY

IN_THE_LOG = ("approved_by", "ends_on", "sixths_offered", "highest_percent", "visit_cost")


@transaction.atomic
def start_draw(*, plan: DrawPlan, by: User) -> None:
    """Store a new plan, and draw the patients who are flagged now."""
    store_plan(plan=plan, by=by)
    draw_newly_flagged(program=plan.program, by=by)


@transaction.atomic
def store_plan(*, plan: DrawPlan, by: User) -> None:
    """Store a new plan, with the outcome as the program defines it today."""
    program = plan.program.locked()
    require_role(by, Role.ADMIN, program)
    fit_to_data(plan, worklist_to_draw(program))
    plan.started_by, plan.outcome = by, program.outcome_words
    plan.save()
    terms: dict[str, Any] = {name: str(getattr(plan, name)) for name in IN_THE_LOG}
    audit.record(CareEvent.DRAW_STARTED, by=by, program=program, subject=plan, **terms)


def worklist_to_draw(program: Program) -> Worklist:
    """The live worklist, unless a draw cannot start now."""
    if DrawPlan.objects.running(program.pk):
        raise InputError("A draw is already running.")
    live = Worklist.objects.live(program)
    if live is None or live.from_test_rows:
        raise InputError("A draw needs a worklist of current patients. Refresh with current data.")
    return live


@transaction.atomic
def draw_newly_flagged(*, program: Program, by: User) -> None:
    """Bring the draws up to the live worklist, and to its outcomes. The caller holds the lock."""
    plan, live = DrawPlan.objects.running(program.pk), Worklist.objects.live(program)
    assert live
    for each in DrawPlan.objects.filter(program=program, definition=YEARLY):
        _keep_yearly_outcomes(each, live)
    if plan and not live.from_test_rows:
        # The generator is seeded by the operating system, so nobody can foresee or replay it.
        draw(plan=plan, worklist=live, day=timezone.localdate(), rng=np.random.default_rng(), by=by)


@transaction.atomic
def draw(
    *, plan: DrawPlan, worklist: Worklist, day: date, rng: np.random.Generator, by: User
) -> None:
    """Draw a worklist's newly flagged patients, and end the waits that need now cuts short."""
    why, risks = causes(worklist, plan.highest_percent), not_yet_drawn(worklist)
    if plan.is_yearly and year_of(day) > plan.ends_on.year:
        risks = risks[:0]  # Their year would end after the plan, so they would wait in vain.
    inside = risks[~risks.index.isin(list(why))]
    offered = draw_lots(inside.to_numpy(), plan.sixths_offered / BLOCK, rng)
    groups = dict(
        zip(inside.index, np.where(offered, Draw.Group.FIRST, Draw.Group.WAITING), strict=True)
    )
    new = [
        Draw(
            plan=plan,
            patient_id=patient,
            drawn_on=day,
            risk=risk,
            group=groups.get(patient, Draw.Group.OUTSIDE),
            cause=why.get(patient, ""),
        )
        for patient, risk in zip(risks.index.tolist(), risks.tolist(), strict=True)
    ]
    # Work and referrals end a wait only while they stand, so `DrawPlan.waiting` reads those.
    ended = [
        Draw(pk=key, cause=why[patient])
        for key, patient in plan.draws.filter(group=Draw.Group.WAITING, cause="").values_list(
            "pk", "patient"
        )
        if why.get(patient) in (Cause.URGENT, Cause.HOSPITAL, Cause.HIGHEST)
    ]
    Draw.objects.bulk_create(new, BATCH)
    Draw.objects.bulk_update(ended, ["cause"], BATCH)
    if new or ended:
        counts: dict[str, Any] = {"drawn": len(inside), "offered_first": int(offered.sum())}
        counts |= {"outside": len(new) - len(inside), "waits_ended": len(ended)}
        audit.record(CareEvent.DRAWN, by=by, program=plan.program, subject=plan, **counts)


@transaction.atomic
def stop_draw(*, program: Program, plan_id: int, reason: str, by: User) -> None:
    """End every wait, and draw nobody else. Those drawn are still followed to the planned date."""
    require_role(by, Role.ADMIN, program.locked())
    plan = DrawPlan.objects.running(program.pk)
    if plan is None or plan.pk != plan_id:
        raise InputError("That draw has already ended.")
    plan.stopped_on, plan.stopped_by, plan.stop_reason = timezone.localdate(), by, reason
    plan.save(update_fields=["stopped_on", "stopped_by", "stop_reason"])
    audit.record(CareEvent.DRAW_STOPPED, by=by, program=program, subject=plan, reason=reason)


def _keep_yearly_outcomes(plan: DrawPlan, live: Worklist) -> None:
    cohort, kept = live.require_cohort(), plan.yearly_outcomes()
    told = outcomes_by_year(cohort.table_without_features(), timezone.localdate(cohort.created_at))
    drawn = plan.draws.exclude(group=Draw.Group.OUTSIDE)
    lines = list(drawn.values_list("pk", "patient", "patient__record_number", "drawn_on"))
    if told.empty or not lines:
        return
    outcomes = told.reindex([(id, year_of(day)) for *_, id, day in lines]).tolist()
    new = [
        YearlyOutcome(draw_id=key, refresh=live.refresh, had_it=outcome == 1)
        for (key, patient, *_), outcome in zip(lines, outcomes, strict=True)
        if outcome in (0, 1) and outcome != kept.get(patient)
    ]
    YearlyOutcome.objects.bulk_create(new, BATCH)
