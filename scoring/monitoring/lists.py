"""The little that is kept of a worklist to follow it: each patient's risk, rank and subgroups."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa

from asthma_portal.arrays import BoolArray, FloatArray, IntArray
from asthma_portal.errors import InputError
from asthma_portal.formats import Format
from cohorts.patient_table import PatientTable
from scoring.settings.subgroup import wording_of
from scoring.subgroups.standings import subgroups_of
from scoring.worklist.ranking import Ranking

TOP_PERCENT, NEXT_PERCENT = 3, 20
LEAST_PATIENTS = 20


@dataclass(frozen=True)
class ListFacts:
    """`bands` has each band's name and last rank, and `subgroups` a name for each such column."""

    flagged: int
    bands: tuple[tuple[str, int], ...]
    subgroups: tuple[str, ...]


FOLLOWED_LIST = Format("followed list", ListFacts)


@dataclass(frozen=True, eq=False)
class FollowedList:
    """`rows` are in rising order of risk: `id`, `risk`, `rank`, and a yes or no a subgroup."""

    facts: ListFacts
    rows: pa.Table

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        groups = dict(subgroups_in(ranking.table))
        columns = {
            "id": pa.array(ranking.table.keys["id"], pa.string()),
            "risk": ranking.risk.astype(np.float32),
            "rank": np.arange(1, len(ranking) + 1, dtype=np.int32),
            **{str(place): members for place, members in enumerate(groups.values())},
        }
        facts = ListFacts(ranking.flagged, tuple(_band_ends(ranking)), tuple(groups))
        return cls(facts, pa.table(columns).sort_by("risk"))

    @cached_property
    def ids(self) -> pd.Index:
        return pd.Index(self.rows["id"].to_pandas())

    @cached_property
    def risk(self) -> FloatArray:
        return np.asarray(self.rows["risk"], float)

    @cached_property
    def rank(self) -> IntArray:
        return np.asarray(self.rows["rank"])

    @cached_property
    def flagged(self) -> BoolArray:
        return self.rank <= self.facts.flagged

    @cached_property
    def bands(self) -> dict[str, IntArray]:
        band = np.searchsorted([last for _, last in self.facts.bands], self.rank)
        found = {name: np.flatnonzero(band == at) for at, (name, _) in enumerate(self.facts.bands)}
        return {name: rows for name, rows in found.items() if len(rows)}

    @cached_property
    def subgroups(self) -> dict[str, IntArray]:
        named = enumerate(self.facts.subgroups)
        return {name: np.flatnonzero(self.rows[str(place)].to_numpy()) for place, name in named}

    def to_bytes(self) -> bytes:
        return FOLLOWED_LIST.to_parquet(self.facts, self.rows)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(*FOLLOWED_LIST.from_parquet(data))


def subgroups_in(table: PatientTable) -> Iterator[tuple[str, BoolArray]]:
    """The subgroups of an analysis's report, in words, as far as the table has their columns."""
    columns, wording = table.layout.columns, wording_of(table.layout)
    for column in dict.fromkeys(filter(None, (*columns.subgroup, columns.age))):
        with suppress(InputError):
            for subgroup, members in subgroups_of(table, column, np.arange(len(table))):
                if members.sum() >= LEAST_PATIENTS:
                    yield subgroup.in_words(wording), members


def _band_ends(ranking: Ranking) -> list[tuple[str, int]]:
    """Each band's name and last rank. No band holds both flagged and unflagged patients."""
    size, flagged = len(ranking), ranking.flagged
    top, eligible = size * TOP_PERCENT // 100, size - ranking.excluded
    lowest = flagged + size * NEXT_PERCENT // 100
    first = [(f"Top {TOP_PERCENT}%", top), ("Rest of the flagged", flagged)]
    rest = [
        (f"Next {NEXT_PERCENT}%", lowest),
        (f"Lowest {1 - (lowest + ranking.excluded) / max(size, 1):.0%}", eligible),
    ]
    return [
        *(first if top < flagged else [("Flagged", flagged)]),
        *(rest if lowest < eligible else [("Not flagged", eligible)]),
        ("Excluded", size),
    ]
