"""The synthetic extract's people, places and payers. No name or number in it could be real."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator

from cohorts.extracts.side_tables import AREAS, DETAILS
from cohorts.synthetic.population import CLINICS, Population
from cohorts.synthetic.vocabulary import concept_table

FIRST_ID = 100_001
HOSPITALS = 4
PROVIDERS_PER_SITE = 10
TREES = ("Alder", "Birch", "Cedar", "Elm", "Juniper", "Maple", "Spruce", "Willow")
SITES = (
    *(f"Demo {tree} Clinic" for tree in TREES[:CLINICS]),
    *(f"Demo {side} Hospital" for side in ("North", "East", "South", "West")[:HOSPITALS]),
)
RACES = {8527: 0.64, 8516: 0.15, 8515: 0.07, 8657: 0.02, 8557: 0.03, 0: 0.09}


def registry_tables(rng: Generator, population: Population) -> dict[str, pa.Table]:
    people = population.people
    providers = np.arange(1, len(SITES) * PROVIDERS_PER_SITE + 1)
    dead = people[people.dies.between(people.joins, population.years[-1])]
    tables = {
        "person": _persons(rng, people),
        "death": {"person_id": dead.person + FIRST_ID, "death_date": _day(dead.dies + 1) - 1},
        "payer_plan_period": _plans(rng, population.lives),
        "care_site": {"care_site_id": np.arange(1, len(SITES) + 1), "care_site_name": SITES},
        "provider": {
            "provider_id": providers,
            "provider_name": [f"Demo Provider {each}" for each in providers],
        },
        DETAILS: _details(people),
        **_places(rng, population),
    }
    return {name: pa.table(table) for name, table in tables.items()} | {"concept": concept_table()}


def _persons(rng: Generator, people: pd.DataFrame) -> dict[str, object]:
    hispanic = rng.random(len(people)) < 0.08 + 0.25 * people.poverty
    return {
        "person_id": people.person + FIRST_ID,
        "gender_concept_id": np.where(people.female, 8532, 8507),
        "year_of_birth": people.born.dt.year,
        "month_of_birth": people.born.dt.month,
        "day_of_birth": people.born.dt.day,
        "race_concept_id": rng.choice(list(RACES), len(people), p=list(RACES.values())),
        "ethnicity_concept_id": np.where(hispanic, 38003563, 38003564),
        "location_id": people.area + 1,
    }


def _plans(rng: Generator, lives: pd.DataFrame) -> dict[str, object]:
    """A plan a year, and for some a change of plan in July."""
    payers = np.array(["Demo Commercial", "Demo Medicaid", "Self-pay", "Demo Medicare"])
    usual = np.select([lives.age >= 65, lives.uninsured, lives.public], [3, 2, 1])
    changes = np.flatnonzero((rng.random(len(lives)) < 0.03 + 0.1 * lives.poverty) & (usual < 3))
    start, end = _day(lives.year), _day(lives.year + 1) - 1
    midyear = start[changes] + 181
    first_end = end.copy()
    first_end[changes] = midyear - 1
    return {
        "person_id": np.r_[lives.person, lives.person.to_numpy()[changes]] + FIRST_ID,
        "payer_plan_period_start_date": np.r_[start, midyear],
        "payer_plan_period_end_date": np.r_[first_end, end[changes]],
        "payer_source_value": pa.array(payers).take(np.r_[usual, (usual[changes] + 1) % 3]),
    }


def _details(people: pd.DataFrame) -> dict[str, object]:
    return {
        "person_id": people.person + FIRST_ID,
        "name": [f"Test Patient {each + 1}" for each in people.person],
        "phone": [f"555-01{each % 100:02}" for each in people.person],
        "clinic": pa.array(SITES).take(people.clinic.to_numpy()),
    }


def _places(rng: Generator, population: Population) -> dict[str, dict[str, object]]:
    poverty = population.poverty
    ids = np.arange(1, len(poverty) + 1)
    literacy = 268 - 55 * poverty + rng.normal(0, 5, len(poverty))
    return {
        "location": {"location_id": ids, "zip": [f"{each:05}" for each in ids]},
        AREAS: {
            "location_id": ids,
            "poverty_percent": np.round(3 + 55 * poverty),
            "health_literacy": literacy.round(),
        },
    }


def _day(year: pd.Series) -> np.ndarray:
    return (year.to_numpy() - 1970).astype("datetime64[Y]").astype("datetime64[D]")
