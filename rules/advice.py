"""What is said to one patient apart from the rules: their checks, and the advice that fits them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from asthma_portal.caching import cached
from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.items import Item
from rules.knowledge import Check
from rules.knowledge.bearing_out import ALWAYS, Alternatives, Grounds, grounds_of
from rules.knowledge.conditions import checks_met, meeting
from rules.reasons import Reason, WordedItem
from rules.table_words import TableWords


@dataclass(frozen=True)
class MetCondition:
    """The patient's own value of a feature that a check tests."""

    feature: str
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
        self._only_if = {each.name: each.only_if for each in self._resolution.library}
        self._marks = {mark.item: mark for mark in self._resolution.marks}
        self._grounds = cache(self._grounds_of)
        self._meeting = cache(partial(meeting, table=table))

    def checks(self, row: int) -> list[MetCheck]:
        """The checks that a patient meets, urgent ones first."""
        return [
            MetCheck(
                check.name,
                check.urgent,
                check.model_written,
                tuple(self._worded(name, row) for name in _features_of(check)),
                self._offered(check.interventions, row),
            )
            for check in map(self._checks.__getitem__, np.flatnonzero(self._met[:, row]))
        ]

    def fitted(self, reason: Reason, row: int) -> Reason:
        """A reason without the interventions and implications that do not fit the patient."""
        return replace(reason, items=tuple(self._fitted(each, row) for each in reason.items))

    def said_of(self, item: Item, row: int) -> tuple[str, tuple[str, ...]]:
        """An item's implication and interventions, as far as they fit the patient."""
        mark, grounds = self._marks[item], self._grounds(item)
        borne_out = (
            name
            for name in mark.interventions
            if self._meets_any(grounds.interventions.get(name, ALWAYS), row)
        )
        implication = mark.implication if self._meets_any(grounds.implication, row) else ""
        return implication, self._offered(borne_out, row)

    def _fitted(self, each: WordedItem, row: int) -> WordedItem:
        implication, interventions = self.said_of(each.item, row)
        return replace(each, implication=implication, interventions=interventions)

    def _grounds_of(self, item: Item) -> Grounds:
        wording = self._resolution.wording[item.feature]
        return grounds_of(self._marks[item], wording, self._resolution.library)

    def _meets_any(self, alternatives: Alternatives, row: int) -> bool:
        return any(self._meeting(conditions)[row] for conditions in alternatives)

    def _offered(self, names: Iterable[str], row: int) -> tuple[str, ...]:
        return tuple(name for name in names if self._meeting(self._only_if.get(name, ()))[row])

    def _worded(self, name: str, row: int) -> MetCondition:
        value = self._words.value(name, self._table.value(row, name))
        return MetCondition(name, self._words.label(name), value)


def _features_of(check: Check) -> Iterable[str]:
    return dict.fromkeys(item.feature for item in check.items)


@cached(4)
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
