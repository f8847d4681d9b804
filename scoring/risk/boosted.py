"""The plain model: XGBoost on the site's own rows, calibrated."""

from collections.abc import Sequence

import pandas as pd

from asthma_portal.arrays import FloatArray
from asthma_portal.progress import Progress
from cohorts.features import Feature
from cohorts.patient_table import PatientTable
from scoring.risk.boosting import (
    Examples,
    Recipe,
    cross_validate,
    encoding_for,
    grow,
    importance,
    thinned,
)
from scoring.risk.calibration import Calibration
from scoring.risk.forest import Forest
from scoring.risk.model import RiskModel, Trained
from scoring.settings import ModelSettings
from scoring.split import Split


class BoostedModel(RiskModel, frozen=True, tag="boosted"):
    forest: Forest
    calibration: Calibration

    def risk(self, table: PatientTable) -> FloatArray:
        return self.calibration.risk(self.forest.margin(self.forest.encoding.encode(table.values)))

    def contributions(self, table: PatientTable) -> pd.DataFrame:
        parts = self.forest.contributions(self.forest.encoding.encode(table.values))
        return pd.DataFrame(self.calibration.slope * parts, columns=self.forest.encoding.names)

    def unseen(self, table: PatientTable) -> dict[str, int]:
        return self.forest.encoding.unseen(table.values)


def train_boosted(
    table: PatientTable,
    split: Split,
    features: Sequence[Feature],
    settings: ModelSettings,
    progress: Progress,
) -> Trained:
    encoding = encoding_for(features, table, split)
    examples = Examples.of(table, split, encoding, thinned(split.training, table))
    search = cross_validate(examples, settings.seed, progress)
    margin = search.unseen_margin(table.values, split)
    calibration = Calibration.learn(margin[split.training], table.outcome[split.training])
    shares = importance(encoding, search.boosters)

    everything = Examples.of(table, split, encoding, thinned(split.shuffled, table))
    forest = Forest.from_booster(encoding, grow(everything.to_xgboost(), search.recipe))
    top = [feature for feature in features if feature.name in settings.top_of(shares)]
    return Trained(
        BoostedModel(forest, calibration),
        f"XGBoost with {search.recipe.rounds} trees of depth {search.recipe.depth}.",
        shares,
        calibration.risk(margin),
        calibration.risk(margin_on_test_rows(table, split, top or features, search.recipe)),
    )


def margin_on_test_rows(
    table: PatientTable, split: Split, features: Sequence[Feature], recipe: Recipe
) -> FloatArray:
    """The test rows' margins from trees that had only these features."""
    encoding = encoding_for(features, table, split)
    examples = Examples.of(table, split, encoding, thinned(split.training, table))
    forest = Forest.from_booster(encoding, grow(examples.to_xgboost(), recipe))
    return forest.margin(encoding.encode(table.values, split.test))
