"""The four ways for a target site to get a model, given its sources' models."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit

from asthma_portal.arrays import FloatArray, IntArray
from asthma_portal.progress import Progress
from cohorts.features import Direction, Feature, Kind
from scoring.risk.borrowed_model import BorrowedModel, SourceModel, predictions_of
from scoring.risk.calibration import Calibration
from scoring.risk.model import Learner, ValidatedModel, blended
from scoring.risk.plain_model import TrainingData, intercept_for
from scoring.settings.analysis import Method

SLOPE_PRIOR_EVENTS = 30
RATE_PRIOR_EVENTS = 2
NAMES = {
    Method.LOCAL: "This site's rows alone",
    Method.STACKING: "Stacking on the sources",
    Method.BOOSTING: "Boosting from the sources",
    Method.RECALIBRATED: "The sources, recalibrated",
}


@dataclass(frozen=True, eq=False)
class Candidates:
    """The learners that a target site can choose among.

    `union` has this site's names for the sources' top features; `importance` is theirs.
    """

    training_data: TrainingData
    links: tuple[SourceModel, ...]
    union: Collection[str]
    importance: dict[str, float]

    def learner(self, method: Method) -> Learner:
        learners: dict[Method, Learner] = {
            Method.LOCAL: self.training_data.learn,
            Method.STACKING: self._stacking,
            Method.BOOSTING: self._boosting,
            Method.RECALIBRATED: self._recalibrated,
        }
        return learners[method]

    @cached_property
    def _predictions(self) -> pd.DataFrame:
        return predictions_of(self.links, self.training_data.table.values)

    @cached_property
    def _margin(self) -> FloatArray:
        return np.asarray(self._predictions.to_numpy().mean(axis=1))

    def _limited_to(self, names: Collection[str]) -> "Candidates":
        links = tuple(link.limited_to(names) for link in self.links)
        return replace(self, training_data=self.training_data.limited_to(names), links=links)

    def _recalibrated(self, progress: Progress, copies: IntArray | None = None) -> ValidatedModel:
        calibration = self._recalibration(
            replace(self.training_data, copies=copies).calibration_rows
        )
        return ValidatedModel(
            description="The sources' mean log odds, recalibrated to this site's outcomes.",
            importance=self.importance,
            risk=np.where(
                self.training_data.table.labelled, calibration.risk(self._margin), np.nan
            ),
            finish=lambda: BorrowedModel(self.links, 1.0, None, calibration),
            regrow=lambda names, _: BorrowedModel(
                self._limited_to(names).links, 1.0, None, calibration
            ),
        )

    def _recalibration(self, rows: IntArray) -> Calibration:
        """The sources' own slope and rate, moved toward this site's as its events add up."""
        margin, outcome = self._margin[rows], self.training_data.table.outcome[rows]
        events = int(min(outcome.sum(), (~outcome).sum()))
        trust = events / (events + SLOPE_PRIOR_EVENTS)
        slope = trust * Calibration.learn(margin, outcome).slope + 1 - trust
        expected = Calibration(1.0, 0.0).risk(margin).mean().clip(0.001, 0.999)
        rate = (outcome.sum() + RATE_PRIOR_EVENTS) / (len(rows) + RATE_PRIOR_EVENTS / expected)
        return Calibration(slope, intercept_for(slope * margin, float(rate)))

    def _stacking(self, progress: Progress, copies: IntArray | None = None) -> ValidatedModel:
        """Grow trees on the sources' predictions and top features: the paper's method."""

        def stacked(own: Candidates) -> TrainingData:
            table = own.training_data.table
            features = [
                feature for feature in own.training_data.features if feature.name in self.union
            ]
            features += [Feature(str(name), Kind.NUMBER) for name in own._predictions]
            values = pd.concat([table.values, own._predictions], axis=1)
            stack = replace(table, values=values)
            rising = dict.fromkeys(map(str, own._predictions), Direction("up"))
            return replace(own.training_data, table=stack, features=features).directed(rising)

        source = "on the sources' top features and their predictions"
        return self._trees(stacked, 0.0, source, progress, copies)

    def _boosting(self, progress: Progress, copies: IntArray | None = None) -> ValidatedModel:
        weight = self._recalibration(self.training_data.split.training).slope

        def started(own: Candidates) -> TrainingData:
            return replace(own.training_data, offset=weight * own._margin)

        source = "boosted from the sources' mean log odds"
        return self._trees(started, weight, source, progress, copies)

    def _trees(
        self,
        data_of: Callable[["Candidates"], TrainingData],
        weight: float,
        source: str,
        progress: Progress,
        copies: IntArray | None,
    ) -> ValidatedModel:
        training_data = replace(data_of(self), copies=copies)
        validated = training_data.cross_validate(progress)
        own = {name: s for name, s in validated.importance.items() if name not in self._predictions}
        borrowed = 1 - sum(own.values())
        if training_data.offset is not None:
            # The sources and the new trees matter as the variances of their margins do.
            start = training_data.offset[training_data.calibration_rows]
            added = (
                logit(validated.risk[training_data.calibration_rows]) / validated.calibration.slope
                - start
            )
            borrowed = float(start.var() / (added.var() + 1e-9))

        def model_of(own: Candidates, rows: IntArray) -> BorrowedModel:
            data = replace(data_of(own), copies=copies)
            forest = data.forest(validated.recipe, rows) if data.features else None
            return BorrowedModel(own.links, weight, forest, validated.calibration)

        return ValidatedModel(
            description=f"{validated.description}, {source}.",
            importance=blended([(own, 1.0), (self.importance, borrowed)]),
            risk=validated.risk,
            finish=lambda: model_of(self, training_data.split.shuffled),
            regrow=lambda names, rows: model_of(self._limited_to(names), rows),
        )
