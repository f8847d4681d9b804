"""A draw at a site whose table has no dates of visits."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from django.utils import timezone

from asthma_portal.errors import InputError
from care.actions.refreshes import start_undo
from care.effect.estimates import DrawnPatients, visits_avoided
from care.effect.findings import findings
from care.effect.lots import draw_lots
from care.effect.power import YearlyForecast
from care.effect.yearly import planned_date
from care.models import DrawPlan, Worklist
from cohorts.patient_table import Period
from tests.care.effect.conftest import ids


def test_the_plan_ends_with_the_nearest_year_that_can_be_measured():
    assert planned_date(date(2027, 1, 2), date(2029, 1, 2)) == date(2028, 12, 31)
    assert planned_date(date(2027, 1, 2), date(2027, 2, 1)) == date(2027, 12, 31)
    assert planned_date(date(2027, 9, 1), date(2027, 12, 31)) == date(2028, 12, 31)


@pytest.mark.parametrize(
    "periods", [(), (Period("2024 Q1", date(2024, 3, 31)),), (Period("FY24"),)]
)
def test_a_draw_that_nothing_could_measure_is_refused(worklist, start, monkeypatch, periods):
    ranking = worklist.ranking()
    table = replace(ranking.table, layout=replace(ranking.table.layout, periods=periods))
    monkeypatch.setattr(Worklist, "ranking", lambda _: replace(ranking, table=table))
    with pytest.raises(InputError, match="Nothing could be measured"):
        start(definition="")
    assert not DrawPlan.objects.exists()


@pytest.fixture
def on(wait):
    """on(day) sets the clock. It starts on February 1, 2025."""

    def go(day):
        wait((day - timezone.localdate()).days)

    go(date(2025, 2, 1))
    return go


def test_a_year_counts_once_it_is_over_and_until_its_refresh_is_undone(
    on, start, drawn, move, next_year, refresh_with, admin, run_jobs
):
    plan = start(days=300, definition="")
    first, waiting = drawn("first"), drawn("waiting")
    for entry in first[::2]:
        move(entry, "claim", "enroll")

    def told(visiting, missing=()):
        def change(frame):
            own, id = frame["year"] == 2024, frame["patient_id"]
            outcome = frame["hospital_visit"].mask(own, id.isin(ids(visiting)).astype(int))
            return frame.assign(hospital_visit=outcome)[~(own & id.isin(ids(missing)))]

        done = refresh_with(next_year(change))
        assert done.applied_at
        return done

    def found():
        return findings(plan, Worklist.objects.live(plan.program))

    def totals():
        return [(each.patients, each.left, each.years, each.visits) for each in found().groups]

    on(date(2025, 9, 1))
    told(waiting[:3])
    assert totals() == [(len(first), 0, 0, 0), (len(waiting), 0, 0, 0)]
    on(date(2026, 1, 20))
    assert (found().is_due, found().is_final) == (True, False)
    told(first[:2] + waiting[:30], missing=waiting[-1:])
    true = [(len(first), 0, len(first), 2), (len(waiting), 1, len(waiting) - 1, 30)]
    assert (totals(), found().is_final) == (true, True)
    avoided = found().avoided
    share_of_time_enrolled = len(first[::2]) / len(first) * 11 / 12
    assert avoided.per_offered.low > 0
    per_enrolled = avoided.per_offered.value / share_of_time_enrolled
    assert avoided.per_enrolled.value == pytest.approx(per_enrolled, rel=0.03)

    told([], missing=first + waiting)
    assert totals() == true
    wrong = told([])
    assert [each.visits for each in found().groups] == [0, 0]
    start_undo(refresh=wrong, by=admin)
    run_jobs()
    assert totals() == true


@pytest.mark.parametrize(("lead", "years"), [(1, 1), (0.6, 3), (1.4, 2)])
def test_the_forecast_agrees_with_simulated_years(lead, years):
    rng, drawing_for = np.random.default_rng(0), lead + years - 1.5
    risks = rng.uniform(0.1, 0.4, 4_000)
    forecast = YearlyForecast(risks, 1_300, 0.5, 0.6, 0.5, lead)

    def shows_it():
        drawn_at = np.r_[np.zeros(4_000), rng.uniform(0, drawing_for, int(2_000 * drawing_for))]
        risk, chance = rng.choice(risks, len(drawn_at)), rng.random(len(drawn_at))
        offered, rate = draw_lots(risk, 0.5, rng), rng.exponential(risk / (1 - risk))
        enrolls = chance < np.where(offered, 0.6, 0.05 * rate / rate.mean())
        left_of_year = (lead - drawn_at - 0.5) % 1 + 0.5
        enrolled = enrolls * np.minimum(left_of_year - np.where(offered, 1, 2) / 12, 1)
        known = 1.0 * (rng.random(len(risk)) > 0.1)
        had_it = known * (rng.poisson(rate * (1 - 0.3 * enrolled)) > 0)
        found = visits_avoided(DrawnPatients(offered, risk, known, had_it, enrolled * known))
        return found.per_offered.low > 0

    shown = np.mean([shows_it() for _ in range(500)])
    assert shown == pytest.approx(forecast.power(0.3, years), abs=0.05)
