import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.risk.leaks import why_leak
from scoring.risk.screening import screen
from scoring.risk.split import split_rows
from scoring.settings.analysis import ModelSettings

ROWS = 3_000


def leaks(outcome, rng):
    def chance(share):
        return rng.random(ROWS) < share

    days, ever = rng.lognormal(2.5, 0.9, ROWS).round(), outcome | chance(0.57)
    return {
        "death": ever,
        "alive": np.where(ever, "no", "yes"),
        "death_miscoded": ever ^ chance(0.005),
        "death_with_blanks": np.where(chance(0.3), np.nan, ever),
        "admissions": outcome + rng.poisson(0.4, ROWS),
        "cost": outcome * (3_000 + rng.lognormal(8, 1, ROWS)) + rng.lognormal(7.3, 1.3, ROWS),
        "follow_up_days": np.where(outcome, days, rng.lognormal(6, 1.3, ROWS).round()),
        "icu_days": days * (outcome & chance(0.2)),
        "discharge": np.where(outcome & chance(0.15), "Died", rng.choice(["Home", "Rehab"], ROWS)),
        "stay_days": np.where(chance(np.where(outcome, 0.6, 0.01)), days, np.nan),
        "next_score": np.where(outcome & chance(0.5), np.nan, days),
        "copy_with_errors": outcome ^ chance(0.03),
        "disability": np.where(
            chance(np.where(outcome, 0.97, 0.13)),
            "<2 mo. follow-up",
            rng.choice(["None", "Severe", None], ROWS),
        ),
    }


def honest(outcome, rng, auc):
    severity = rng.normal(size=len(outcome)) + outcome * np.sqrt(2) * ndtri(auc)
    measured = rng.random(len(outcome)) < np.where(outcome, 0.45, 0.06)
    return {
        "survival_estimate": (1 / (1 + np.exp(severity))).round(2),
        "stage": severity.round(),
        "visits": rng.poisson(np.exp(severity - 1)).astype(float),
        "ventilated": (severity > 1).astype(float),
        "lactate": np.where(measured, severity, np.nan),
        "diagnosis": pd.Categorical([f"D{code}" for code in rng.zipf(1.3, len(outcome)) % 300]),
    }


def left_out(frame):
    table = from_frame(frame.assign(id=frame.index), Columns(id="id", outcome="y"))
    return screen(table, split_rows(table, ModelSettings()), ModelSettings()).left_out


@pytest.mark.parametrize("rate", [0.08, 0.26])
def test_every_kind_of_leak_is_left_out_and_no_strong_honest_column(rate):
    rng = np.random.default_rng(0)
    outcome = rng.random(ROWS) < rate
    leaky = leaks(outcome, rng)
    frame = pd.DataFrame({"y": outcome, **leaky, **honest(outcome, rng, auc=0.88)})
    assert set(left_out(frame)) == set(leaky)


@pytest.mark.parametrize(("events", "rows"), [(15, 300), (40, 200), (60, 2_000), (150, 600)])
def test_chance_seldom_makes_a_leak_of_a_strong_column_with_few_events(events, rows):
    rng, outcome = np.random.default_rng(0), np.arange(rows) < events
    columns = [each for _ in range(30) for each in honest(outcome, rng, auc=0.87).values()]
    alarms = [why_leak(pd.Series(column), outcome, auc=0.87) for column in columns]
    assert sum(map(bool, alarms)) <= len(columns) / 100


def test_a_few_patients_with_many_rows_make_no_leak():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.random(1_000) < 0.1, "payer": rng.choice(["A", "B"], 1_000)})
    frequent = frame[:4].assign(y=True, payer="Dialysis fund")
    assert left_out(pd.concat([frame[4:], *[frequent] * 30])) == {}


def test_the_sign_is_given_in_counts():
    outcome = np.arange(1_000) < 100
    filled = pd.Series(np.where((np.arange(1_000) >= 20) & (np.arange(1_000) < 106), 1.0, np.nan))
    assert why_leak(filled, outcome, auc=0.9) == (
        "It is filled in 80 of the 100 training rows with the outcome, but in 6 of the 900 without."
    )


@pytest.mark.parametrize("value", [np.nan, 1.0, np.inf])
def test_a_constant_column_is_no_leak(value):
    assert why_leak(pd.Series(np.full(200, value)), np.arange(200) < 50, auc=0.5) == ""
