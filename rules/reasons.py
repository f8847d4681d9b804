"""A rule as one patient sees it. One form serves pages, files and decision records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rules.items import Item
from rules.rule_set import Grade
from rules.sentences import sentence


@dataclass(frozen=True)
class WordedItem:
    """An item in words, with its feature's label and the patient's own value."""

    item: Item
    text: str
    label: str
    value: str
    implication: str
    interventions: tuple[str, ...]


@dataclass(frozen=True)
class Reason:
    conditions: tuple[WordedItem, ...]
    grade: Grade
    expected_rate: float
    with_outcome: int
    matched: int

    @property
    def items(self) -> tuple[Item, ...]:
        return tuple(condition.item for condition in self.conditions)

    @property
    def sentence(self) -> str:
        return sentence([condition.text for condition in self.conditions])

    @property
    def interventions(self) -> list[str]:
        return interventions_of([self])

    def to_json(self) -> dict[str, Any]:
        """The form that `worklist.jsonl` promises."""
        return {
            "grade": self.grade,
            "expected_rate": self.expected_rate,
            "with_outcome": self.with_outcome,
            "matched": self.matched,
            "sentence": self.sentence,
            "interventions": self.interventions,
            "items": [item.to_json() for item in self.items],
        }


def interventions_of(reasons: Iterable[Reason]) -> list[str]:
    """Each intervention once, in the order in which the reasons bring them up."""
    conditions = (condition for reason in reasons for condition in reason.conditions)
    return list(dict.fromkeys(name for each in conditions for name in each.interventions))
