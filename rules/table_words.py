"""Words for conditions on any feature of a table, whether or not an analysis has ranges for it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cohorts.features import Kind, Wording
from cohorts.patient_table import PatientTable
from rules.items import Item, Scale
from rules.knowledge.conditions import testable
from rules.sentences import describe, describe_value, label

ANY_NUMBER = Scale(-np.inf, np.inf, whole=False)


class TableWords:
    """`wording` and `scales` are an analysis's. The table supplies what they leave out."""

    def __init__(
        self, table: PatientTable, wording: dict[str, Wording], scales: dict[str, Scale]
    ) -> None:
        self._table, self._wording, self._scales = table, wording, dict(scales)
        self._features = {feature.name: feature for feature in table.layout.features}

    def label(self, name: str) -> str:
        return label(name, self._wording_of(name))

    def item(self, item: Item) -> str:
        feature, wording = self._features.get(item.feature), self._wording_of(item.feature)
        if not (feature and (own := testable(item, feature))):
            return describe(item, Wording(wording.label), None if item.values else ANY_NUMBER)
        if not own.values and set(wording.values) == {"0", "1"}:
            answers = np.flatnonzero(own.fits(pd.Series([0.0, 1.0])))
            own = Item(own.feature, values=tuple(map(str, answers))) if len(answers) else own
        return describe(own, wording, self.scale(item.feature))

    def value(self, name: str, value: object) -> str:
        return describe_value(value, self._wording_of(name), self.scale(name))

    def scale(self, name: str) -> Scale | None:
        if self._features[name].kind is Kind.CATEGORY:
            return None
        if name not in self._scales:
            numbers = self._table.values[name].dropna().to_numpy()
            # A count that happens to stop at 1 in this table is not a yes or a no.
            top = numbers.max(initial=2 if self._wording_of(name).phrasing else 1)
            whole = bool((numbers == numbers.round()).all())
            self._scales[name] = Scale(numbers.min(initial=0), top, whole)
        return self._scales[name]

    def _wording_of(self, name: str) -> Wording:
        base = self._features[name].wording if name in self._features else Wording()
        own = self._wording.get(name, base)
        return replace(own, values=base.values | own.values)
