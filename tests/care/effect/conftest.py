from contextlib import ExitStack
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from django.utils import timezone

from care.actions import draws
from care.actions.draws import start_draw
from care.effect import eligibility
from care.effect.lots import draw_lots
from care.models import DrawPlan, Entry
from cohorts.actions import pack, save_cohort
from cohorts.models import Cohort
from cohorts.outcome_history import OutcomeHistory
from cohorts.tables import from_frame
from tests.clock import on
from tests.examples import COLUMNS, example_frame

LONG_AGO = date(2020, 1, 1)


@pytest.fixture(autouse=True)
def same_lots(monkeypatch):
    """The portal seeds its lots from the operating system, so a verdict could vary by run."""
    rng = np.random.default_rng(0)
    monkeypatch.setattr(draws, "draw_lots", lambda risks, share, _: draw_lots(risks, share, rng))


@pytest.fixture
def wait():
    """wait(7) moves Django's clock on by a week. It starts in the past: name this fixture first."""
    with ExitStack() as clocks:
        clocks.enter_context(on(date(2025, 11, 28)))
        yield lambda days: clocks.enter_context(on(timezone.localdate() + timedelta(days)))


@pytest.fixture
def feed(worklist, program, admin, refresh_with):
    """Refresh with today's table, in which the `visiting` IDs were in hospital yesterday."""

    def feed(visiting=(), change=lambda frame: frame):
        frame, today = example_frame(), timezone.localdate()
        frame = change(frame[frame["year"] == 2024])
        days = [today - timedelta(1) if id in visiting else LONG_AGO for id in frame["patient_id"]]
        columns = replace(COLUMNS, last_hospital_visit="visit")
        table = from_frame(frame.assign(visit=pd.to_datetime(days)), columns)
        cohort = Cohort(program=program, created_by=admin, name="Weekly")
        done = refresh_with(save_cohort(cohort, pack(cohort, table, today)))
        assert done.applied_at, done.faults
        return done

    return feed


@pytest.fixture
def start(worklist, program, admin, monkeypatch):
    """start() turns on a draw, as if the data had visits of this definition."""

    def start(days=730, definition="listed"):
        monkeypatch.setattr(eligibility, "outcome_history", lambda _: OutcomeHistory(definition))
        plan = DrawPlan(
            program=program,
            approved_by="The ethics committee",
            ends_on=timezone.localdate() + timedelta(days),
            sixths_offered=3,
            highest_percent=10,
            visit_cost=2_000,
            reduction_percent=30,
            power=0.1,
        )
        start_draw(plan=plan, by=admin)
        return plan

    return start


@pytest.fixture
def drawn(program):
    """drawn("waiting") has the live entries of that group, by rank."""

    def entries(group):
        patients = DrawPlan.objects.first().draws.filter(group=group).values("patient")
        own = Entry.objects.filter(worklist__is_live=True, patient__in=patients)
        return list(own.in_full().order_by("rank"))

    return entries


def ids(entries):
    return [each.patient.record_number for each in entries]
