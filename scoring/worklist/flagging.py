"""Who is flagged: a share of the patients, passing over those whom a program excludes."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Self

import msgspec
import numpy as np

from cohorts.patient_table import PatientTable
from rules.items import Item
from rules.knowledge.conditions import meeting, why_never_met
from scoring.worklist.ranking import FLAGGED_ONE_IN, Ranking


@dataclass(frozen=True)
class Exclusion:
    """Patients who satisfy all of these conditions are never flagged."""

    name: str
    items: tuple[Item, ...]


@dataclass(frozen=True)
class Flagging:
    """`percent` is of all scored patients, so an excluded patient's place goes to the next."""

    percent: float = 100 / FLAGGED_ONE_IN
    exclusions: tuple[Exclusion, ...] = ()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return msgspec.convert(stored, cls)

    def to_json(self) -> dict[str, Any]:
        """Plain JSON values. The default is empty."""
        return {} if self == Flagging() else dict(msgspec.json.decode(msgspec.json.encode(self)))

    def exclusion_names(self, table: PatientTable) -> list[str]:
        """The first exclusion that each row meets, or a blank."""
        names = np.full(len(table), "", object)
        for exclusion in reversed(self.exclusions):
            names[meeting(exclusion.items, table)] = exclusion.name
        return list(names)

    def applied_to(self, ranking: Ranking) -> Ranking:
        """Move the excluded to the end, still in order of risk, and flag the top of the rest."""
        is_excluded = np.array(self.exclusion_names(ranking.table), bool)
        order, excluded = np.argsort(is_excluded, kind="stable"), int(is_excluded.sum())
        places = len(ranking) * Fraction(str(self.percent)) // 100
        idle = (
            f"The exclusion “{each.name}” excludes nobody: {why}."
            for each in self.exclusions
            if (why := why_never_met(each.items, ranking.table))
        )
        return replace(
            ranking,
            table=ranking.table.take(order),
            risk=ranking.risk[order],
            notices=(*ranking.notices, *idle),
            places=min(places, len(ranking) - excluded),
            excluded=excluded,
        )
