"""Two models behind one ranked list."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from asthma_portal.arrays import BoolArray, FloatArray
from cohorts.patient_table import PatientTable
from scoring.risk.borrowed_model import BorrowedModel
from scoring.risk.model import RiskModel
from scoring.risk.plain_model import BoostedModel
from scoring.settings.subgroup import Subgroup

SingleModel = BoostedModel | BorrowedModel


class DualModel(RiskModel, frozen=True, tag="dual"):
    """The second model scores the members of the target subgroups, and the first everyone else."""

    first: SingleModel
    second: SingleModel
    targets: tuple[Subgroup, ...]

    def risk(self, table: PatientTable) -> FloatArray:
        targeted = in_any(self.targets, table)
        risk = self.first.risk(table)
        risk[targeted] = self.second.risk(table.take(targeted))
        return risk

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        targeted = in_any(self.targets, table)
        first = self.first.contributions(table).mul(~targeted, axis=0)
        return first.add(self.second.contributions(table).mul(targeted, axis=0), fill_value=0)

    def unseen(self, table: PatientTable) -> dict[str, int]:
        return self.second.unseen(table) | self.first.unseen(table)


def in_any(subgroups: Sequence[Subgroup], table: PatientTable) -> BoolArray:
    return np.asarray(np.logical_or.reduce([subgroup.members(table) for subgroup in subgroups]))
