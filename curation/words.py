"""Items in words, even those that the analysis at hand does not have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cohorts.features import Wording
from rules.explainer import Explainer
from rules.items import Item, Scale
from rules.knowledge.spans import span_of
from rules.sentences import PLACEHOLDER, capitalized, describe, label, sentence

DECISIONS = {True: "Allowed", False: "Disallowed", None: "Undecided"}


@dataclass(frozen=True)
class Words:
    wording: dict[str, Wording]
    scales: dict[str, Scale]

    @classmethod
    def of(cls, explainer: Explainer) -> "Words":
        return cls(explainer.resolution.wording, explainer.rule_set.binning.scales)

    def feature(self, name: str) -> str:
        return capitalized(label(name, self.wording.get(name, Wording())))

    def item(self, item: Item) -> str:
        return capitalized(self._described(item))

    def value(self, item: Item) -> str:
        """Describe an item without its feature's name: "At least 2"."""
        return capitalized(self._described(item, phrasing=PLACEHOLDER))

    def rule(self, items: Iterable[Item]) -> str:
        return sentence([self._described(item) for item in items])

    def _described(self, item: Item, phrasing: str = "") -> str:
        scale = self.scales.get(item.feature)
        wording = self.wording.get(item.feature, Wording())
        wording = replace(wording, phrasing=phrasing or wording.phrasing)
        return describe(item, wording, scale if span_of(item, scale) else None)
