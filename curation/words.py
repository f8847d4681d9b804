"""Items in words, even those that the analysis at hand does not have."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from cohorts.features import Wording
from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.items import Item, Scale
from rules.knowledge.spans import span_of
from rules.sentences import PLACEHOLDER, capitalized, describe, label, sentence
from rules.table_words import TableWords

DECISIONS = {True: "Allowed", False: "Disallowed", None: "Undecided"}


@dataclass(frozen=True)
class Words:
    wording: dict[str, Wording]
    scales: dict[str, Scale]
    table: TableWords | None = None

    @classmethod
    def of(cls, explainer: Explainer, table: PatientTable) -> "Words":
        wording, scales = explainer.resolution.wording, explainer.rule_set.binning.scales
        of_table = {feature.name: feature.wording for feature in table.layout.features}
        return cls(of_table | wording, scales, TableWords(table, wording, scales))

    def feature(self, name: str) -> str:
        return capitalized(label(name, self.wording.get(name, Wording())))

    def item(self, item: Item) -> str:
        return capitalized(self._described(item))

    def value(self, item: Item) -> str:
        """Describe an item without its feature's name: "At least 2"."""
        return capitalized(self._described(item, phrasing=PLACEHOLDER))

    def rule(self, items: Iterable[Item]) -> str:
        return sentence([self._described(item) for item in items])

    def conditions(self, items: Iterable[Item]) -> str:
        """Describe the conditions of a check or an intervention; blank if there are none."""
        phrases = list(map(self.table.item if self.table else self._described, items))
        return sentence(phrases) if phrases else ""

    def _described(self, item: Item, phrasing: str = "") -> str:
        scale = self.scales.get(item.feature)
        wording = self.wording.get(item.feature, Wording())
        wording = replace(wording, phrasing=phrasing or wording.phrasing)
        return describe(item, wording, scale if span_of(item, scale) else None)
