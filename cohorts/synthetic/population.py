"""Invented people, and the hidden troubles that drive their asthma from year to year."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from asthma_portal.arrays import FloatArray

AREAS = 60
CLINICS = 8
TROUBLE_LASTS = 0.8


@dataclass(frozen=True, eq=False)
class Population:
    """`people` has a row per person, and `poverty` a value per area, from 0 to 1.

    `lives` has a row for each year that a person is alive and in the health system's care, with
    their traits and a column per trouble: 0 if they are free of it, and about 1 if it is marked.
    """

    years: range
    poverty: FloatArray
    people: pd.DataFrame
    lives: pd.DataFrame

    @classmethod
    def draw(cls, rng: Generator, persons: int, years: range) -> Self:
        poverty = rng.beta(2, 4, AREAS)
        people = _people(rng, persons, poverty, years)
        return cls(years, poverty, people, _lives(rng, people, years))

    @cached_property
    def attacks(self) -> FloatArray:
        """Each life-year's expected number of hospital visits for asthma."""
        lives = self.lives
        troubles = (
            0.50 * lives.severe**2
            + 0.46 * lives.undertreated**2
            + 0.52 * lives.no_regular_care**2
            + 0.52 * lives.wheezy_child**2
            + 0.42 * lives.strained**2
        )
        return np.asarray((0.008 + troubles) * (0.65 + lives.poverty))


def _people(rng: Generator, persons: int, poverty: FloatArray, years: range) -> pd.DataFrame:
    def some(share: float | FloatArray) -> np.ndarray:
        return rng.random(persons) < share

    age = np.where(some(0.34), rng.uniform(-years[-1] + years[0], 16, persons), 0)
    age = np.where(age == 0, 17 + 68 * rng.beta(1.4, 2.2, persons), age)
    area = rng.integers(AREAS, size=persons)
    poor, adult = poverty[area], age >= 17
    smoker = adult & some(0.07 + 0.25 * poor)
    born = np.datetime64(f"{years[0]}-01-01") - (age * 365.25).astype(int)
    joins = np.where(some(0.7), years[0], rng.choice(years, persons))
    return pd.DataFrame(
        {
            "person": np.arange(persons),
            "born": born,
            "joins": np.maximum(joins, born.astype("datetime64[Y]").astype(int) + 1971),
            "dies": np.where(
                some(0.0012 * np.maximum(age - 55, 0)), rng.choice(years, persons), 9999
            ),
            "female": some(np.where(adult, 0.64, 0.43)),
            "area": area,
            "poverty": poor,
            "clinic": area % CLINICS,
            "smoker": smoker,
            "former_smoker": adult & ~smoker & some(0.14),
            "allergic": some(0.35),
            "obese": some(np.where(adult, 0.28, 0.08)),
            "uninsured": (age < 60) & some(0.01 + 0.16 * poor),
            "public": (age >= 63) | some(0.05 + 0.5 * poor),
        }
    )


def _lives(rng: Generator, people: pd.DataFrame, years: range) -> pd.DataFrame:
    lives = people.loc[people.index.repeat(len(years))].reset_index(drop=True)
    lives["year"] = np.tile(years, len(people))
    lives["age"] = lives.year - lives.born.dt.year
    shares = {
        "severe": 0.035 + 0.03 * lives.allergic + 0.02 * lives.obese,
        "undertreated": 0.03 + 0.05 * lives.age.between(12, 35) + 0.03 * lives.poverty,
        "no_regular_care": (0.015 + 0.3 * lives.uninsured + 0.04 * lives.poverty)
        * (lives.age > 11),
        "wheezy_child": 0.3 * (lives.age < 6) + 0.07 * lives.age.between(6, 10),
        "strained": 0.3 * lives.smoker,
    }
    for trouble, share in shares.items():
        proneness = _drifting(rng, len(people), len(years))
        lives[trouble] = np.clip(1 - proneness / np.maximum(share, 1e-9), 0, 1) * 1.25
    return lives[lives.year.between(lives.joins, lives.dies)].reset_index(drop=True)


def _drifting(rng: Generator, persons: int, years: int) -> FloatArray:
    """Uniform values, by person and then year, of which most carry over to the next year."""
    values = rng.random((persons, years))
    for year in range(1, years):
        carried = rng.random(persons) < TROUBLE_LASTS
        values[carried, year] = values[carried, year - 1]
    return values.ravel()
