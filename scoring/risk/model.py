"""The one interface that every kind of risk model has."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
import pandas as pd

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.progress import Progress
from cohorts.patient_table import PatientTable


class RiskModel(msgspec.Struct, frozen=True, tag_field="kind"):
    """The base of every risk model.

    Plain data, stored as JSON. A new kind is a tagged subclass, listed in `risk.storage`.
    """

    def risk(self, table: PatientTable) -> FloatArray:
        """Each row's chance of the outcome. It depends on that row alone."""
        raise NotImplementedError

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        """Rows by features: how far each value moves that row's log odds from the average."""
        raise NotImplementedError

    def unseen(self, table: PatientTable) -> dict[str, int]:
        """By feature, how many rows have a category that is new, and so counts as missing."""
        raise NotImplementedError


Regrow = Callable[[Collection[str], IntArray], Any]
"""Makes a model by the same recipe, from only the named features and these training rows."""


@dataclass(frozen=True, eq=False)
class ValidatedModel:
    """A model as far as cross-validation takes it. Only the one that is chosen is finished.

    `finish` trains on every labelled row. Nothing else here depends on the test rows' outcomes.
    `risk` has an entry per row, from trees that never saw that row; NaN if it is unused.
    """

    description: str
    importance: dict[str, float]
    risk: FloatArray
    finish: Callable[[], Any]
    regrow: Regrow


Learner = Callable[[Progress, IntArray | None], ValidatedModel]
"""Takes each row's number of copies, for a second model, or None for a first."""


def blended(weighted: Iterable[tuple[dict[str, float], float]]) -> dict[str, float]:
    """Several models' importances as one: shares of the weighted total, highest first."""
    totals: dict[str, float] = defaultdict(float)
    for importance, weight in weighted:
        for name, share in importance.items():
            totals[name] += weight * share
    whole = sum(totals.values())
    ordered = sorted(totals, key=lambda name: (-totals[name], name))
    return {name: totals[name] / whole for name in ordered if totals[name] > 0}
