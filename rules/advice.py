"""What is said to one patient apart from the rules: their checks, and the advice that fits them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.items import Item
from rules.knowledge.conditions import checks_met, meeting
from rules.reasons import Reason, WordedItem
from rules.table_words import TableWords


@dataclass(frozen=True)
class MetCondition:
    """One condition of a check in words, with the patient's own value."""

    feature: str
    text: str
    label: str
    value: str


@dataclass(frozen=True)
class MetCheck:
    """A check that a patient meets, with those of its interventions that fit them."""

    name: str
    urgent: bool
    model_written: bool
    conditions: tuple[MetCondition, ...]
    interventions: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        """The form that `worklist.jsonl` promises."""
        return {"name": self.name, "interventions": list(self.interventions)}


class Advisor:
    """Knowledge applied to the patients of one table, each known by their row."""

    def __init__(self, explainer: Explainer, table: PatientTable) -> None:
        self._resolution, self._table = explainer.resolution, table
        self._words = TableWords(table, self._resolution.wording, explainer.rule_set.binning.scales)
        self._checks = sorted(self._resolution.checks, key=lambda check: not check.urgent)
        self._met = checks_met(self._checks, table)
        self._suits = {name: meeting(own, table) for name, own in self._resolution.only_if.items()}

    def checks(self, row: int) -> list[MetCheck]:
        """The checks that a patient meets, urgent ones first."""
        return [
            MetCheck(
                check.name,
                check.urgent,
                check.model_written,
                tuple(self._worded(item, row) for item in check.items),
                self._offered(check.interventions, row),
            )
            for check in map(self._checks.__getitem__, np.flatnonzero(self._met[:, row]))
        ]

    def fitted(self, reason: Reason, row: int) -> Reason:
        """A reason without the interventions and implications that do not fit the patient."""
        return replace(reason, items=tuple(self._fitted(each, row) for each in reason.items))

    def _fitted(self, each: WordedItem, row: int) -> WordedItem:
        return replace(each, interventions=self._offered(each.interventions, row))

    def _offered(self, names: Iterable[str], row: int) -> tuple[str, ...]:
        return tuple(name for name in names if name not in self._suits or self._suits[name][row])

    def _worded(self, item: Item, row: int) -> MetCondition:
        name = item.feature
        value = self._words.value(name, self._table.value(row, name))
        return MetCondition(name, self._texts[item], self._words.label(name), value)

    @cached_property
    def _texts(self) -> dict[Item, str]:
        return {item: self._words.item(item) for check in self._checks for item in check.items}


@lru_cache(maxsize=4)
def advisor_for(explainer: Explainer, table: PatientTable) -> Advisor:
    """The process caches the last few."""
    return Advisor(explainer, table)


def ordered_interventions(checks: Sequence[MetCheck], reasons: Iterable[Reason]) -> list[str]:
    """Each intervention once: those of urgent checks, of other checks, and then of the reasons.

    Within each, by how much the facts that it answers add to the patient's risk.
    """
    weights: defaultdict[str, float] = defaultdict(float)
    for each in {each.item: each for reason in reasons for each in reason.items}.values():
        for name in each.interventions:
            weights[name] += each.weight
    urgent = {name for check in checks if check.urgent for name in check.interventions}
    checked = dict.fromkeys(name for check in checks for name in check.interventions)
    return sorted(
        checked | dict.fromkeys(weights),
        key=lambda name: (name not in urgent, name not in checked, -weights[name]),
    )
