"""Patients in order of risk. Lists and measures all take their ranks from here."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.formats import Format, Upgrade
from cohorts.patient_table import Layout, PatientTable, with_na_kept
from rules.matching import Drivers, Matches
from rules.rule_set import RuleSet
from scoring.risk.model import RiskModel
from scoring.worklist.weights import KeptWeights

FLAGGED_ONE_IN = 10
SCORED_AT_ONCE = 50_000


@dataclass(frozen=True)
class RankingFacts:
    layout: Layout
    from_test_rows: bool
    notices: tuple[str, ...]
    places: int | None = None
    excluded: int = 0


_WITH_NA_KEPT = Upgrade(lambda facts: facts | {"layout": with_na_kept(facts["layout"])})
RANKING = Format("ranking", RankingFacts, (_WITH_NA_KEPT, Upgrade()))


@dataclass(frozen=True, eq=False)
class Ranking:
    """Row 0 of `table` has rank 1. Equal risks are in the order of their IDs.

    A program may choose the number of flagged `places`, and move `excluded` patients to the end.
    """

    table: PatientTable
    risk: FloatArray
    from_test_rows: bool = False
    notices: tuple[str, ...] = ()
    places: int | None = None
    excluded: int = 0

    @classmethod
    def of(
        cls,
        table: PatientTable,
        risk: FloatArray,
        *,
        from_test_rows: bool = False,
        without: Collection[str] = (),
    ) -> Self:
        """Leaving some IDs out here spares a second copy of a large table."""
        ids = table.keys["id"]
        by_id = ids.argsort(kind="stable").to_numpy()
        by_id = by_id[~ids.isin(without).to_numpy()[by_id]]
        order = by_id[np.argsort(-risk[by_id], kind="stable")]
        return cls(table.take(order), risk[order], from_test_rows)

    def __len__(self) -> int:
        return len(self.risk)

    @property
    def flagged(self) -> int:
        """How many rows, from the top, are flagged."""
        return len(self) // FLAGGED_ONE_IN if self.places is None else self.places

    def matches(
        self, rule_set: RuleSet, model: RiskModel, rows: slice | IntArray | None = None
    ) -> Matches:
        """Match the flagged patients, or these rows, against the rules.

        Every `Matches` is made here, so whatever picking needs of a patient is added here.
        """
        rows = slice(self.flagged) if rows is None else rows

        def drivers() -> Drivers:
            weights = self._weights.of(model, np.arange(len(self))[rows])
            return Drivers(weights, self._weights.peers.same_fact(rule_set.binning.items_of))

        values = self.table.values.iloc[rows]
        return Matches(rule_set, values, self.risk[rows], drivers, self.table.bounds)

    @cached_property
    def _weights(self) -> KeptWeights:
        return KeptWeights(self.table, self.flagged)

    def to_bytes(self) -> bytes:
        facts = RankingFacts(
            self.table.layout, self.from_test_rows, self.notices, self.places, self.excluded
        )
        rows = self.table.to_arrow().append_column("risk", pa.array(self.risk))
        return RANKING.to_parquet(facts, rows)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        facts, rows = RANKING.from_parquet(data)
        table = PatientTable.from_arrow(facts.layout, rows)
        risk = rows["risk"].to_numpy()
        return cls(table, risk, facts.from_test_rows, facts.notices, facts.places, facts.excluded)


def rank(model: RiskModel, table: PatientTable, without: Collection[str] = ()) -> Ranking:
    """Every patient of the table but those `without`, once each, by their last row."""
    patients = table.take(table.last_rows(np.ones(len(table), bool)))
    starts = range(0, len(patients) or 1, SCORED_AT_ONCE)
    batches = (patients.take(slice(start, start + SCORED_AT_ONCE)) for start in starts)
    risk = np.concatenate(list(map(model.risk, batches)))
    ranking = Ranking.of(patients, risk, without=without)
    notices = tuple(
        f"In “{name}”, {rows:,} of {len(patients):,} scored patients have a category that the "
        "model has not seen. It counts as missing."
        for name, rows in model.unseen(patients).items()
    )
    return Ranking(ranking.table, ranking.risk, notices=(*notices, *_on_older_rows(patients)))


def _on_older_rows(patients: PatientTable) -> list[str]:
    latest = patients.period.max(initial=0)
    if not (older := int((patients.period < latest).sum())):
        return []
    return [
        f"{older:,} of {len(patients):,} scored patients have no current row in "
        f"{patients.layout.periods[latest].label}, and are ranked on their latest earlier one."
    ]
