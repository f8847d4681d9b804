"""The one interface that every kind of risk model has."""

from dataclasses import dataclass

import msgspec
import pandas as pd

from asthma_portal.arrays import FloatArray
from cohorts.patient_table import PatientTable


class RiskModel(msgspec.Struct, frozen=True, tag_field="kind"):
    """Plain data, stored as JSON. A new kind is a tagged subclass, listed in `risk.storage`."""

    def risk(self, table: PatientTable) -> FloatArray:
        """Each row's chance of the outcome. It depends on that row alone."""
        raise NotImplementedError

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        """Rows by features: how far each value moves that row's log odds from the average."""
        raise NotImplementedError

    def unseen(self, table: PatientTable) -> dict[str, int]:
        """By feature, how many rows have a category that is new, and so counts as missing."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Trained:
    """What training any kind of model yields.

    `model` has seen every labelled row. Nothing else here depends on the test rows' outcomes.
    `unseen_risk` has an entry per row, from trees that never saw that row; NaN if it is unused.
    `top_features_risk` is for the test rows, from trees that had the top features only.
    """

    model: RiskModel
    description: str
    importance: dict[str, float]
    unseen_risk: FloatArray
    top_features_risk: FloatArray
