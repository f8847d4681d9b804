"""What the patient page says of a patient's risk. A decision keeps the same value."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pyroaring import BitMap

from asthma_portal.formats import Format
from care.models import Entry, Worklist
from rules.matching import Matches
from rules.reasons import Reason, interventions_of
from scoring.worklist.contributions import Contribution, main_contributions


@dataclass(frozen=True)
class Explanation:
    """`contributions` stand in where no reason has a rate high enough to explain the risk."""

    risk: float
    base_rate: float
    rank: int
    patients: int
    flagged: bool
    reasons: list[Reason]
    explained: bool
    contributions: list[Contribution]

    @property
    def interventions(self) -> list[str]:
        return interventions_of(self.reasons)

    @property
    def implications(self) -> set[str]:
        return {each.implication for reason in self.reasons for each in reason.conditions} - {""}


@dataclass(frozen=True)
class DecisionRecord:
    """`explanation` is None for a patient who was not in the data."""

    release: int
    as_of: str
    outcome_words: str
    explanation: Explanation | None


DECISION_RECORD = Format("decision record", DecisionRecord)


class Scored:
    """Some ranked patients of a worklist, against its release's rules. Rows count within them."""

    def __init__(self, worklist: Worklist, ranks: Sequence[int]) -> None:
        self.worklist = worklist
        self.ranks = ranks
        self.explainer = worklist.release.explainer()
        ranking, rows = worklist.ranking(), np.array(ranks, int) - 1
        self.table = ranking.table.take(rows)
        self.matches = Matches(
            self.explainer.rule_set, self.table.values, ranking.risk[rows], self.table.bounds
        )

    @cached_property
    def explanations(self) -> list[Explanation]:
        rows = range(len(self.ranks))
        reasons = [self.explainer.reasons(self.matches, row) for row in rows]
        gaps = [row for row in rows if not self.matches.explained_by(row, reasons[row])]
        contributions = self._contributions(gaps)
        return [
            Explanation(
                risk=float(self.matches.risk[row]),
                base_rate=self.explainer.rule_set.binning.base.rate,
                rank=rank,
                patients=self.worklist.size,
                flagged=rank <= self.worklist.flagged,
                reasons=reasons[row],
                explained=row not in contributions,
                contributions=contributions.get(row, []),
            )
            for row, rank in enumerate(self.ranks)
        ]

    def shown_rules(self, row: int) -> list[int]:
        return self.explainer.ranked(self.matches, row)

    def age(self, row: int) -> str:
        """Blank unless the cohort names its age column."""
        name = self.table.layout.columns.age
        if name is None or name not in self.table.values:
            return ""
        age: Any = self.table.value(row, name)
        if pd.isna(age):
            return ""
        return age if isinstance(age, str) else str(int(age))

    def earlier_period(self, row: int) -> str:
        """The label of the patient's last period, if the worklist has a later one."""
        periods = self.table.layout.periods
        own = periods[self.table.period[row]].label if periods else ""
        return "" if own == self.worklist.period else own

    def other_rules(self, row: int) -> BitMap:
        """The allowed rules that fit, apart from the three reasons; best first."""
        fitting = self.matches.fitting(row) & self.explainer.allowed
        return fitting - BitMap(self.shown_rules(row))

    def _contributions(self, rows: list[int]) -> dict[int, list[Contribution]]:
        if not rows:
            return {}
        model = self.worklist.release.analysis.risk_model()
        found = main_contributions(model, self.table.take(np.array(rows)), self.explainer)
        return dict(zip(rows, found, strict=True))


def decision_records(worklist: Worklist, entries: Sequence[Entry]) -> list[bytes]:
    """What the worklist shows of each of these patients, ready to be stored."""
    ranks = [entry.rank for entry in entries if entry.rank]
    by_rank = dict(zip(ranks, Scored(worklist, ranks).explanations, strict=True))
    context = worklist.release.number, worklist.as_of, worklist.program.outcome_words
    return [
        DECISION_RECORD.to_json(DecisionRecord(*context, by_rank.get(entry.rank or 0)))
        for entry in entries
    ]
