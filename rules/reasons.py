"""A rule as one patient sees it. One form serves pages, files and decision records."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from rules.items import Item
from rules.rule_set import Grade
from rules.sentences import sentence


@dataclass(frozen=True)
class WordedItem:
    """An item in words, with its feature's label and the patient's own value.

    `weight` is how far that value raises their log odds. Records of 0.1.0 have none.
    """

    item: Item
    text: str
    label: str
    value: str
    implication: str
    interventions: tuple[str, ...]
    weight: float = 0.0


@dataclass(frozen=True)
class Reason:
    """A rule that fits a patient: its items in words, and its figures."""

    items: tuple[WordedItem, ...]
    grade: Grade
    expected_rate: float
    with_outcome: int
    matched: int

    @property
    def sentence(self) -> str:
        return sentence([each.text for each in self.items])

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
            "items": [each.item.to_json() for each in self.items],
        }


def interventions_of(reasons: Iterable[Reason]) -> list[str]:
    """Each intervention once, in the order in which the reasons bring them up."""
    items = (each for reason in reasons for each in reason.items)
    return list(dict.fromkeys(name for each in items for name in each.interventions))
