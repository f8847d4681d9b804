"""A rule as one patient sees it. One form serves pages, files and decision records."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from scipy.special import expit, logit

from rules.items import Item
from rules.rule_set import Grade
from rules.sentences import sentence

Z_95 = 1.96
DRIFT = 0.1
WIDEST_SURE_RANGE = 0.15
WIDEST_SURE_RATIO = 2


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
    def heaviest_first(self) -> list[WordedItem]:
        return sorted(self.items, key=lambda each: -each.weight)

    @property
    def likely_rates(self) -> tuple[float, float]:
        """A 95% range for the rate among new patients.

        It allows for chance in the rows that fit, and for a DRIFT in log odds that no count cures.
        """
        rate = min(self.expected_rate, 0.999)
        margin = Z_95 * math.hypot(1 / math.sqrt(self.matched * rate * (1 - rate)), DRIFT)
        low, high = expit([logit(rate) - margin, logit(rate) + margin]).round(4).tolist()
        return low, high

    @property
    def is_rough(self) -> bool:
        """Whether the range is too wide for one figure to stand for it."""
        low, high = self.likely_rates
        return high - low > WIDEST_SURE_RANGE or high > WIDEST_SURE_RATIO * low

    @property
    def interventions(self) -> list[str]:
        return interventions_of([self])

    def to_json(self) -> dict[str, Any]:
        """The form that `worklist.jsonl` promises."""
        return {
            "grade": self.grade,
            "expected_rate": self.expected_rate,
            "likely_rates": self.likely_rates,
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
