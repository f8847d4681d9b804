from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cohorts.columns import Columns
from cohorts.tables import from_frame
from scoring.drift.faults import Faults, find_faults

COLUMNS = Columns(id="id", outcome="admitted", period="year")
IMPORTANCE = {
    **{"ed_visits": 0.3, "weight": 0.15, "cost": 0.12, "oxygen": 0.1, "smoker": 0.1},
    **{"payer": 0.08, "years_ill": 0.08, "lung_score": 0.006, "height": 0.005},
}


def patients(year, rows=3_000, seed=0):
    """One hidden severity drives all but height. Sick patients are often too young for a score."""
    rng = np.random.default_rng(seed)
    severity = rng.normal(size=rows)
    return pd.DataFrame(
        {
            "id": [f"P{number}" for number in range(rows)],
            "year": year,
            "ed_visits": rng.poisson(0.5 * np.exp(0.9 * severity)),
            "weight": rng.normal(75 + 3 * severity, 12).round(1),
            "cost": np.exp(rng.normal(7 + severity, 0.8)).round(2),
            "oxygen": np.minimum(100, rng.normal(95 - severity, 1.5)).round(),
            "smoker": (severity + rng.normal(0, 0.4, rows) > 0.5).astype(int),
            "payer": np.where(severity + rng.normal(size=rows) > 0.7, "Public", "Private"),
            "years_ill": (np.arange(rows) % 100) / 100 + year - 2022.99,
            "lung_score": np.where(severity > 1.3, np.nan, rng.integers(5, 26, rows)),
            "height": rng.normal(170, 9, rows).round(),
            "admitted": (rng.logistic(size=rows) < 1.2 * severity - 2.5).astype(int),
        }
    ), severity


LEARNED = from_frame(patients(2023)[0], COLUMNS)


def faults_of(frame):
    return find_faults(LEARNED, IMPORTANCE, from_frame(frame, COLUMNS, LEARNED.layout))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [1, 12, 200, 3_000])
def test_next_years_patients_pass_though_a_year_has_gone_by(rows, seed):
    assert faults_of(patients(2024, rows, seed + 1)[0]) == Faults()


@pytest.mark.parametrize("share", [0.1, 0.02])
def test_the_sickest_patients_pass(share):
    frame, severity = patients(2024, seed=1)
    sick = frame[severity > np.quantile(severity, 1 - share)]
    assert sick["lung_score"].isna().mean() > 0.8
    assert (
        faults_of(sick.assign(lung_score=sick["lung_score"].mask(sick.index % 4 == 0, 9)))
        == Faults()
    )


def test_patients_chosen_by_one_feature_pass():
    frame = patients(2024, seed=1)[0]
    assert faults_of(frame[frame["ed_visits"] >= 3]).grave == ()


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("ed_visits", lambda x: x * np.nan, "is blank for every patient, against 0% before"),
        ("ed_visits", lambda x: x.mask(x.index % 2 == 0), "is blank for 50% of patients"),
        ("ed_visits", lambda x: x * 0, "is 0 for every patient"),
        ("ed_visits", lambda x: x.mask(x.index % 8 > 0, 0), "is 0 for 9"),
        ("ed_visits", lambda x: x * 0 + 2, "has one and the same value for every patient"),
        ("ed_visits", lambda x: x * 2, "is on another scale: a typical value is 2, and was 1"),
        ("ed_visits", lambda x: x / 12, "is on another scale"),
        ("weight", lambda x: x * 2.2, "is on another scale"),
        ("weight", lambda x: (x - x.mean()) / x.std(), "is on another scale"),
        ("weight", lambda x: x.mask(x.index % 5 == 0, 999), "is far outside its usual range"),
        ("cost", lambda x: x * 10, "is on another scale"),
        ("cost", lambda x: x / 1000, "is on another scale"),
        ("oxygen", lambda x: x / 100, "is on another scale: a typical value is 0.95, and was 95"),
        ("oxygen", lambda x: x.mask(x.index % 3 == 0, 0), "is 0 for 33% of patients"),
        ("smoker", lambda x: x + 1, "is on another scale: it was only ever 0 or 1"),
        ("smoker", lambda x: x * 0 + 1, "has one and the same value for every patient"),
        ("payer", lambda x: x.str[:2], "has categories that the model never saw for 100%"),
        ("payer", lambda x: "Private", "has one and the same value for every patient"),
        ("years_ill", lambda x: x * 12, "is on another scale"),
    ],
)
def test_a_broken_feature_is_named(name, change, said):
    frame = patients(2024, seed=1)[0]
    [fault] = faults_of(frame.assign(**{name: change(frame[name])})).grave
    assert fault.startswith(f"“{name}” {said}")


def test_an_absent_feature_is_named():
    table = from_frame(patients(2024)[0], COLUMNS, LEARNED.layout)
    lacking = replace(table, values=table.values.drop(columns="cost"))
    assert find_faults(LEARNED, IMPORTANCE, lacking).grave == ("“cost” is absent.",)


def test_a_weak_feature_is_only_noted_but_several_add_up():
    frame = patients(2024, seed=1)[0].assign(height=np.nan)
    noted = "“height” is blank for every patient, against 0% before."
    assert faults_of(frame) == Faults(minor=(noted,))
    assert len(faults_of(frame.assign(lung_score=np.nan)).grave) == 2


def test_scores_made_elsewhere_are_checked_too():
    columns, frame = replace(COLUMNS, risk="score"), patients(2023)[0]
    frame["score"] = frame["cost"].rank(pct=True)
    learned = from_frame(frame, columns)
    percents = from_frame(frame.assign(score=frame["score"] * 100), columns, learned.layout)
    [fault] = find_faults(learned, IMPORTANCE, percents).grave
    assert fault.startswith("“score” is on another scale")
