"""What to show where no rule fits: the values that raise a patient's risk in the model itself."""

from dataclasses import dataclass

import numpy as np

from asthma_portal.arrays import BoolArray
from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from rules.explainer import Explainer
from rules.sentences import describe_value, label
from scoring.risk.model import RiskModel

SHOWN = 3


@dataclass(frozen=True)
class Contribution:
    """One of a patient's values, and how far it raises their `log_odds` above the average."""

    feature: str
    label: str
    value: str
    log_odds: float


def main_contributions(
    model: RiskModel, table: PatientTable, explainer: Explainer
) -> list[list[Contribution]]:
    """Each row's largest contributions, among the values that may appear in a rule."""
    parts = model.contributions(table)
    features = {feature.name: feature for feature in table.layout.features}
    shown = np.array([_may_appear(features[name], table, explainer) for name in parts.columns]).T

    def contribution(row: int, name: str, log_odds: float) -> Contribution:
        wording = explainer.resolution.wording.get(name, features[name].wording)
        scale = explainer.rule_set.binning.scales.get(name)
        value = describe_value(table.value(row, name), wording, scale)
        return Contribution(name, label(name, wording), value, round(log_odds, 3))

    return [
        [
            contribution(row, parts.columns[column], float(own[column]))
            for column in np.argsort(-own, kind="stable")[:SHOWN]
            if own[column] >= 0.001
        ]
        for row, own in enumerate(parts.to_numpy() * shown)
    ]


def _may_appear(feature: Feature, table: PatientTable, explainer: Explainer) -> BoolArray:
    """Rows that fit an allowed item or, unless the feature is protected, no item at all."""
    binning, allowed = explainer.rule_set.binning, explainer.resolution.allowed
    items = binning.items_of.get(feature.name, [])
    fits = np.array([binning.items[item].fits(table.values[feature.name]) for item in items], bool)
    fits = fits.reshape(len(items), len(table))
    unmarked = ~fits.any(axis=0) & (not feature.protected)
    return np.asarray(fits[[allowed[item] for item in items]].any(axis=0) | unmarked)
