"""What happens to the invented patients. Each hidden trouble leaves its own trail of records."""

import numpy as np
import pandas as pd

from cohorts.synthetic.chart import Chart, Numbers
from cohorts.synthetic.vocabulary import CLINIC, ED, TELEHEALTH, URGENT_CARE


def write_histories(chart: Chart) -> None:
    lives = chart.population.lives
    trouble = lives[["severe", "undertreated", "no_regular_care", "wheezy_child", "strained"]]
    lives = lives.assign(trouble=trouble.max(axis="columns"), attacks=chart.population.attacks)
    _reviews(chart, lives)
    _flares(chart, lives)
    _attacks(chart, lives)
    _medications(chart, lives)
    _infections(chart, lives)
    _other_care(chart, lives)


def _reviews(chart: Chart, lives: pd.DataFrame) -> None:
    """The yearly asthma review, where other conditions are noted and tests are run."""
    seen = chart.some(lives, 0.88 - 0.85 * lives.no_regular_care)
    reviews = chart.times(seen, 1)
    # One review falls on the last day, so that even a small extract covers whole years.
    last_day = np.datetime64(f"{chart.population.years[-1]}-12-31")
    reviews.loc[reviews.year.idxmax(), "day"] = last_day
    reviews = chart.visit(reviews, CLINIC)
    grade = np.digitize(
        reviews.severe + 0.4 * reviews.trouble + _steady(reviews, 1), [0.5, 0.85, 1.35]
    )
    for at, code in enumerate(("mild", "persistent", "moderate", "severe")):
        chart.diagnose(reviews[grade == at], code, principal=True)
    for at, (code, share) in enumerate(_conditions(reviews).items(), start=2):
        chart.diagnose(chart.some(reviews[_steady(reviews, at) < share], 0.7), code)
    _tests(chart, reviews)
    chart.order(chart.some(reviews, 0.5 - 0.3 * reviews.trouble), "flu_shot", days=1)


def _conditions(rows: pd.DataFrame) -> dict[str, Numbers]:
    older, child = np.clip((rows.age - 35) / 50, 0, 1), rows.age < 12
    return {
        "rhinitis": 0.6 * rows.allergic,
        "eczema": rows.allergic * (0.04 + 0.25 * child),
        "anaphylaxis": 0.02 * rows.allergic,
        "polyps": (0.005 + 0.15 * rows.severe) * ~child,
        "obesity": 0.6 * rows.obese,
        "apnea": (0.02 + 0.2 * rows.obese) * ~child,
        "reflux": 0.04 + 0.25 * older,
        "anxiety": (0.08 + 0.3 * rows.strained) * ~child,
        "depression": (0.06 + 0.5 * rows.strained) * ~child,
        "alcohol": (0.01 + 0.2 * rows.strained) * (rows.age > 17),
        "copd": older * (0.02 + 0.3 * (rows.smoker | rows.former_smoker)),
        "diabetes": older * (0.1 + 0.3 * rows.obese),
        "hypertension": 0.55 * older,
        "heart_failure": 0.05 * older,
        "cystic_fibrosis": 0.002 * (rows.age < 45),
        "preterm": (0.05 + 0.25 * rows.wheezy_child) * (rows.age < 5),
        "dysplasia": (0.003 + 0.04 * rows.wheezy_child) * (rows.age < 5),
        "pregnancy": 0.03 * rows.female * rows.age.between(20, 40),
        "smoker": 1.0 * rows.smoker,
        "former_smoker": 1.0 * rows.former_smoker,
        "secondhand": (0.04 + 0.6 * rows.wheezy_child) * child,
        "housing": rows.poverty * (0.02 + 0.6 * rows.trouble),
        "food": rows.poverty * (0.05 + 0.5 * rows.strained),
        "underdosing": 0.005 + 0.35 * rows.undertreated,
    }


def _tests(chart: Chart, reviews: pd.DataFrame) -> None:
    adults = chart.some(reviews[reviews.age > 17], 0.7)
    chart.measure(adults, "bmi", 21 + 7 * _steady(adults, 0) + 11 * adults.obese, 1)
    chart.measure(adults, "systolic", 108 + 0.35 * adults.age, 15)
    asked = chart.some(reviews[reviews.age > 11], 0.5)
    chart.measure(asked, "control_test", 21 - 9 * asked.trouble, 4)
    blown = chart.some(reviews, (0.12 + 0.6 * reviews.severe) * (reviews.age > 5))
    chart.perform(blown, "spirometry")
    chart.measure(blown, "fev1", 90 - 26 * blown.severe - 14 * blown.strained, 16)
    chart.measure(blown, "fev1_fvc", 79 - 14 * blown.severe - 8 * blown.strained, 7)
    drawn = chart.some(reviews, 0.1 + 0.6 * reviews.severe)
    typical = 140 + 110 * drawn.allergic + 420 * drawn.severe
    chart.measure(drawn, "eosinophils", typical, 0.7 * typical)
    drawn = chart.some(drawn, 0.3)
    typical = 60 + 260 * drawn.allergic + 200 * drawn.severe
    chart.measure(drawn, "ige", typical, 0.8 * typical)


def _flares(chart: Chart, lives: pd.DataFrame) -> None:
    """Exacerbations that are treated without the hospital."""
    rate = 0.13 + 2.8 * lives.severe + 0.7 * (lives.wheezy_child + lives.strained)
    for setting, share in ((CLINIC, 0.75), (URGENT_CARE, 0.25)):
        extra = 0.9 * lives.no_regular_care * (setting == URGENT_CARE)
        visits = chart.visit(chart.about(lives, share * rate + extra), setting)
        chart.diagnose(visits, "attack", principal=True)
        _steroid_burst(chart, chart.some(visits, 0.85))


def _attacks(chart: Chart, lives: pd.DataFrame) -> None:
    """The outcome: ED visits for asthma, of which some become stays."""
    visits = chart.visit(chart.about(lives, lives.attacks), ED)
    chart.diagnose(visits, "attack", principal=True)
    chart.diagnose(chart.some(visits, 0.3), "cold")
    chart.perform(chart.some(visits, 0.85), "nebulizer")
    chart.perform(chart.some(visits, 0.45), "x_ray")
    chart.measure(visits, "oxygen", 93 - 2 * visits.severe, 4)
    chart.measure(visits, "breaths", 25 + 10 * (visits.age < 6), 6)
    chart.measure(visits, "pulse", 106 + 25 * (visits.age < 6), 18)
    chart.order(chart.some(visits, 0.4), "ipratropium", days=1)
    chart.order(chart.some(visits, 0.7), "albuterol")
    _steroid_burst(chart, chart.some(visits, 0.9))
    stays = chart.admit(chart.some(visits, 0.14 + 0.15 * (visits.severe + visits.wheezy_child)))
    grave = chart.rng.random(len(stays)) < 0.25
    chart.diagnose(stays[~grave], "attack", principal=True)
    chart.diagnose(stays[grave], "status", principal=True)
    failing = chart.some(stays[grave], 0.4)
    chart.diagnose(failing, "respiratory_failure")
    chart.perform(chart.some(failing, 0.4), "intubation")


def _steroid_burst(chart: Chart, visits: pd.DataFrame) -> None:
    chart.order(visits[visits.age >= 10], "prednisone", 10, days=5)
    chart.order(visits[visits.age < 10], "prednisolone", 25, days=5)


def _medications(chart: Chart, lives: pd.DataFrame) -> None:
    takes = np.clip(1 - lives.undertreated - 0.7 * lives.no_regular_care, 0, 1)
    persistent = _steady(lives, 1) + lives.trouble > 0.55
    rates = {
        "albuterol": 0.9 + 7 * lives.undertreated + 1.5 * (lives.severe + lives.strained),
        "albuterol_nebulized": 0.04 + 2.2 * lives.wheezy_child + 0.6 * lives.severe,
        "fluticasone": 2.2 * takes * (persistent & (lives.severe == 0)),
        "combination": takes * (4 * (lives.severe > 0) + 2 * (_steady(lives, 1) > 0.9)),
        "montelukast": takes * lives.allergic * (0.5 + 2 * lives.severe),
        "tiotropium": 1.5 * (lives.severe > 0.8) * (lives.age > 11),
        "mepolizumab": 4 * (lives.severe > 0.9) * (lives.age > 11) * (_steady(lives, 30) < 0.15),
        "salmeterol": 0.006 + 0.05 * lives.undertreated,
        "theophylline": 0.05 * lives.severe,
        "cromolyn": 0.001,
        "nasal_spray": 0.5 * lives.allergic,
        "cetirizine": 0.5 * lives.allergic,
        "metoprolol": 2 * (lives.age > 55) * (_steady(lives, 31) < 0.15),
    }
    for drug, rate in rates.items():
        chart.order(chart.about(lives, rate), drug)


def _infections(chart: Chart, lives: pd.DataFrame) -> None:
    rate = 0.25 + 0.4 * (lives.age < 6) + 3 * lives.wheezy_child + 0.8 * lives.strained
    rate *= 1 - 0.75 * lives.no_regular_care
    for code, share in {
        "cold": 0.68,
        "sinusitis": 0.18,
        "influenza": 0.08,
        "pneumonia": 0.06,
    }.items():
        visits = chart.visit(chart.about(lives, share * rate), CLINIC)
        chart.diagnose(visits, code, principal=True)
        chart.diagnose(chart.some(visits, 0.4), "persistent")
        chart.order(chart.some(visits, 0.15 if code == "cold" else 0.7), "amoxicillin", 20, days=10)


def _other_care(chart: Chart, lives: pd.DataFrame) -> None:
    regular = (0.3 + lives.age / 90) * np.clip(1 - lives.no_regular_care, 0, 1)
    for setting, share in ((CLINIC, 0.8), (TELEHEALTH, 0.2)):
        visits = chart.visit(chart.about(lives, share * regular), setting)
        chart.diagnose(visits, "checkup", principal=True)
    rate = 0.16 + 3.5 * lives.no_regular_care + 0.9 * lives.strained
    for code in ("pain", "sprain"):
        visits = chart.visit(chart.about(lives, rate / 2), ED)
        chart.diagnose(visits, code, principal=True)
        with_asthma = chart.some(visits, 0.2 + 0.3 * visits.no_regular_care)
        chart.diagnose(with_asthma, "persistent")
        chart.order(chart.some(with_asthma, 0.6), "albuterol")
        chart.order(chart.some(visits, 0.3), "ibuprofen", 20, days=7)
        chart.order(chart.some(visits, 0.08 * (visits.age > 17)), "oxycodone", 10, days=3)
        chart.diagnose(
            chart.admit(chart.some(visits, 0.02 + visits.age / 900)), code, principal=True
        )


def _steady(rows: pd.DataFrame, trait: int) -> np.ndarray:
    """A value from 0 to 1 that stays with a person, and is unrelated between traits."""
    return pd.util.hash_array(rows.person.to_numpy() * 64 + trait) / 2.0**64
