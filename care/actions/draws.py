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
from care.effect.eligibility import Cause, causes, not_yet_drawn
from care.effect.lots import BLOCK, draw_lots
from care.models import Draw, DrawPlan, Worklist
from care.monitoring.history import outcome_history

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
    worklist_to_draw(program)
    plan.started_by, plan.outcome = by, program.outcome_words
    plan.definition = outcome_history(program).definition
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
    """If a draw is running, bring it up to the live worklist. The caller holds the lock."""
    plan = DrawPlan.objects.running(program.pk)
    live = plan and Worklist.objects.live(program)
    if plan and live and not live.from_test_rows:
        # The generator is seeded by the operating system, so nobody can foresee or replay it.
        draw(plan=plan, worklist=live, day=timezone.localdate(), rng=np.random.default_rng(), by=by)


@transaction.atomic
def draw(
    *, plan: DrawPlan, worklist: Worklist, day: date, rng: np.random.Generator, by: User
) -> None:
    """Draw a worklist's newly flagged patients, and end the waits that need now cuts short."""
    why, risks = causes(worklist, plan.highest_percent), not_yet_drawn(worklist)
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
