"""What to show where no rule fits: the values that raise a patient's risk in the model itself."""

from dataclasses import dataclass

import numpy as np

from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.sentences import describe_value, label
from scoring.risk.model import RiskModel

SHOWN = 3


@dataclass(frozen=True)
class Contribution:
    """`log_odds` is how far this value moves the patient's risk up from the average."""

    feature: str
    label: str
    value: str
    log_odds: float


def main_contributions(
    model: RiskModel, table: PatientTable, explainer: Explainer
) -> list[list[Contribution]]:
    """For each row, the largest first. A protected feature shows only where its item is allowed."""
    if not len(table):
        return []
    parts = model.contributions(table)
    features = {feature.name: feature for feature in table.layout.features}
    for feature in features.values():
        if feature.protected and feature.name in parts:
            parts[feature.name] *= _allowed_rows(feature, table, explainer)

    def contribution(row: int, name: str, log_odds: float) -> Contribution:
        wording = explainer.resolution.wording.get(name, features[name].wording)
        scale = explainer.rule_set.binning.scales.get(name)
        value = describe_value(table.values[name].iloc[row], wording, scale)
        return Contribution(name, label(name, wording), value, round(log_odds, 3))

    return [
        [
            contribution(row, parts.columns[column], float(own[column]))
            for column in np.argsort(-own, kind="stable")[:SHOWN]
            if own[column] >= 0.001
        ]
        for row, own in enumerate(parts.to_numpy())
    ]


def _allowed_rows(feature: Feature, table: PatientTable, explainer: Explainer) -> np.ndarray:
    binning, allowed = explainer.rule_set.binning, np.zeros(len(table), bool)
    for item in binning.items_of.get(feature.name, []):
        if explainer.resolution.allowed[item]:
            allowed |= binning.items[item].fits(table.values[feature.name])
    return allowed
