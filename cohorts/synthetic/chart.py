"""Writes visits and what happens at them as CDM rows, many patients at a time."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.random import Generator

from cohorts.synthetic.population import CLINICS, Population
from cohorts.synthetic.registry import FIRST_ID, HOSPITALS, PROVIDERS_PER_SITE
from cohorts.synthetic.vocabulary import (
    CONCEPT,
    ED,
    FIRST_CONCEPT,
    PRINCIPAL,
    SECONDARY,
    SOURCE_CODES,
    STAY,
)

Numbers = Any  # One number for all, or one for each row.
STEMS = {"condition_occurrence": "condition", "procedure_occurrence": "procedure"}


class Chart:
    """A set of visits is a frame: its patients' life-years, with `day`, `visit` and `provider`."""

    def __init__(self, rng: Generator, population: Population) -> None:
        self.rng = rng
        self.population = population
        self._rows: dict[str, list[pa.Table]] = defaultdict(list)
        self._visits = 0

    def some(self, rows: pd.DataFrame, share: Numbers) -> pd.DataFrame:
        return rows[self.rng.random(len(rows)) < np.asarray(share)]

    def times(self, lives: pd.DataFrame, count: Numbers) -> pd.DataFrame:
        """Each life-year `count` times over, on days of that year, with the usual provider."""
        rows = lives.take(np.arange(len(lives)).repeat(count))
        first = (rows.year.to_numpy() - 1970).astype("datetime64[Y]")
        days = ((first + 1).astype("datetime64[D]") - first).astype(int)
        day = first + self.rng.integers(days).astype("timedelta64[D]")
        provider = rows.clinic * PROVIDERS_PER_SITE + rows.person % PROVIDERS_PER_SITE
        return rows.assign(day=day, provider=provider)

    def about(self, lives: pd.DataFrame, rate: Numbers) -> pd.DataFrame:
        return self.times(lives, self.rng.poisson(rate, len(lives)))

    def visit(self, rows: pd.DataFrame, setting: int, nights: Numbers = 0) -> pd.DataFrame:
        if setting == ED:
            roams = self.rng.random(len(rows)) < 0.1 + 0.5 * rows.no_regular_care
            site = CLINICS + (rows.area + roams * self.rng.integers(1, 4, len(rows))) % HOSPITALS
            on_duty = self.rng.integers(PROVIDERS_PER_SITE, size=len(rows))
            rows = rows.assign(provider=site * PROVIDERS_PER_SITE + on_duty)
        rows = rows.assign(visit=np.arange(len(rows)) + self._visits + 1)
        self._visits += len(rows)
        self._add(
            "visit_occurrence",
            rows,
            visit_occurrence_id=rows.visit,
            visit_concept_id=setting,
            visit_start_date=_days(rows),
            visit_end_date=_days(rows) + nights,
            provider_id=rows.provider + 1,
            care_site_id=rows.provider // PROVIDERS_PER_SITE + 1,
        )
        return rows

    def admit(self, visits: pd.DataFrame) -> pd.DataFrame:
        return self.visit(visits, STAY, 1 + self.rng.poisson(1.3, len(visits)))

    def diagnose(self, visits: pd.DataFrame, code: str, *, principal: bool = False) -> None:
        self._add(
            "condition_occurrence",
            visits,
            condition_concept_id=CONCEPT[code],
            condition_start_date=_days(visits),
            condition_status_concept_id=PRINCIPAL if principal else SECONDARY,
            visit_occurrence_id=visits.visit,
        )

    def order(self, rows: pd.DataFrame, drug: str, quantity: Numbers = 1, days: int = 30) -> None:
        self._add(
            "drug_exposure",
            rows,
            drug_concept_id=CONCEPT[drug],
            drug_exposure_start_date=_days(rows),
            quantity=quantity,
            days_supply=days,
            refills=self.rng.integers(3 if days >= 30 else 1, size=len(rows)),
            provider_id=rows.provider + 1,
        )

    def measure(self, rows: pd.DataFrame, code: str, mean: Numbers, spread: Numbers) -> None:
        value = np.asarray(mean) + np.asarray(spread) * self.rng.uniform(-1, 1, len(rows))
        self._add(
            "measurement",
            rows,
            measurement_concept_id=CONCEPT[code],
            measurement_date=_days(rows),
            value_as_number=value.round(),
        )

    def perform(self, rows: pd.DataFrame, code: str) -> None:
        self._add(
            "procedure_occurrence",
            rows,
            procedure_concept_id=CONCEPT[code],
            procedure_date=_days(rows),
        )

    def tables(self) -> dict[str, pa.Table]:
        tables = {name: pa.concat_tables(parts) for name, parts in self._rows.items()}
        for name in (*STEMS, "measurement"):
            stem = STEMS.get(name, name)
            codes = SOURCE_CODES.take(tables[name][f"{stem}_concept_id"].to_numpy() - FIRST_CONCEPT)
            tables[name] = tables[name].append_column(f"{stem}_source_value", codes)
        return tables

    def _add(self, table: str, rows: pd.DataFrame, **columns: Numbers) -> None:
        columns = {"person_id": rows.person + FIRST_ID, **columns}
        cells = {name: np.broadcast_to(each, len(rows)) for name, each in columns.items()}
        self._rows[table].append(pa.table(cells))


def _days(rows: pd.DataFrame) -> np.ndarray:
    return rows.day.to_numpy().astype("datetime64[D]")
